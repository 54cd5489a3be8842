import fc from "fast-check";
import { expect, test } from "vitest";
import { violationOf } from "../../src/rules/schemas.ts";

const DRAFT_7 = "http://json-schema.org/draft-07/schema#";
const DRAFT_2019 = "https://json-schema.org/draft/2019-09/schema";

test.each([
  [{ required: ["id"] }, "{}", "data.id is required"],
  [{ required: ["toString"] }, "{}", "data.toString is required"],
  [{ additionalProperties: false }, '{"x":1}', "data.x is not allowed"],
  [{ unevaluatedProperties: false }, '{"x":1}', "data.x is not allowed"],
  [
    { properties: { "a/b": { items: { type: "integer" } } } },
    '{"a/b":[1,"2"]}',
    "data.a/b.1 must be integer",
  ],
  [{ anyOf: [{ type: "string" }, { type: "null" }] }, "1", "data must match a schema in anyOf"],
  [{ $schema: DRAFT_7, items: [{ type: "string" }] }, "[1]", "data.0 must be string"],
  [{ $schema: DRAFT_2019, dependentRequired: { a: ["b"] } }, '{"a":1}', "data.b is required"],
  [{ $async: true, type: "string" }, "1", "data must be string"],
  [{ multipleOf: 0.01 }, "19.999", "data must be a multiple of 0.01"],
  [{ $ref: "#" }, "1", "data leads into an endless $ref"],
  [{ format: "email", "x-note": 1 }, '"no address"', undefined],
  [{ type: "integer" }, "9007199254740993", undefined],
])("%j on %s: %s", (schema, data, expected) => {
  const violation = violationOf(JSON.stringify(schema), data);
  expect(violation && `${violation.path} ${violation.problem}`).toBe(expected);
});

test("multipleOf is decimal", () => {
  const cents = fc.integer({ min: -1e14, max: 1e14 });
  const property = fc.property(cents, fc.constantFrom(1, 5, 25, 1000), (amount, step) => {
    const violation = violationOf(`{"multipleOf":${step}e-2}`, `${amount}e-2`);
    expect(violation === undefined).toBe(amount % step === 0);
  });
  fc.assert(property, {
    seed: 1,
    numRuns: 1000,
    examples: [
      [1999, 1],
      [0, 1000],
    ],
  });
});
