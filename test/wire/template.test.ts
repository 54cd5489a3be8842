import fc from "fast-check";
import { expect, test } from "vitest";
import { TEMPLATED_BYTES, Template } from "../../src/wire/template.ts";

const EVENT = { id: "evt_1", type: "invoice.paid", created_at: 1_700_000_000_000 };

const fill = (template: string, data: string) => new Template(template).fill({ ...EVENT, data });

const DATA = String.raw`{ "big": 9007199254740993, "p": 1.10, "s": "caf\u00e9 \"x\"", "none": null, "a.b": true,
  "lines": [{"sku": "A"}, {"sku": "B"}], "twice": {"x": 1}, "twice": {"y": 2}, "\u006b": "{{id}}" }`;

test.each([
  ['["{{id}}","{{ type }}","{{timestamp}}"]', '["evt_1","invoice.paid","2023-11-14T22:13:20.000Z"]'],
  ['{ "n": "{{data.big}}", "own": 1.50e3 }', '{ "n": 9007199254740993, "own": 1.50e3 }'],
  ['["{{data.s}}","{{data.lines.1}}"]', String.raw`["caf\u00e9 \"x\"",{"sku": "B"}]`],
  [
    '["{{data.nope}}","{{data.p.deeper}}","{{data.lines.2}}","{{data.lines.length}}"]',
    "[null,null,null,null]",
  ],
  ['["{{data.p}} for {{data.s}}!"]', String.raw`["1.10 for caf\u00e9 \"x\"!"]`],
  ['["<{{data.nope}}> <{{data.none}}> {{data.lines.0}}"]', String.raw`["<> <null> {\"sku\": \"A\"}"]`],
  ['["{{data.p}}{{data.p}}"]', '["1.101.10"]'],
  [String.raw`["{{data.a\\.b}}"]`, "[true]"],
  ['["{{data.twice.x}}","{{data.twice.y}}"]', "[null,2]"],
  ['["{{data.k}}","({{data.k}})"]', '["{{id}}","({{id}})"]'],
  [String.raw`["\u007b{id}} {{{id}}}", "\"{{id}}"]`, String.raw`["\u007b{id}} {evt_1}", "\"evt_1"]`],
  ['"{{data}}"', DATA],
])("%s is filled in", (template, body) => {
  expect(fill(template, DATA)).toBe(body);
});

test("whatever the data holds stays one value or plain text", () => {
  const unit = fc.constantFrom(...'"\\{}[],: é😀\n\0$&', "{{id}}", "\ud800");
  const template = '{"whole":"{{data.v}}","text":"<{{data.v}}>","last":true}';
  fc.assert(
    fc.property(fc.jsonValue({ stringUnit: unit }), fc.nat(2), (value, indent) => {
      const json = JSON.stringify(value, null, indent);
      const text = `<${typeof value === "string" ? value : json}>`;
      const body = fill(template, `{"before":${json},"v":${json}}`) ?? "";
      expect(JSON.parse(body)).toEqual({ whole: JSON.parse(json), text, last: true });
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("the output is limited in bytes, and its cost is not understated", () => {
  const twice = '["{{data}}","{{data}}"]';
  const ofBytes = (bytes: number, letter = "x") =>
    JSON.stringify(letter.repeat((bytes - 2) / Buffer.byteLength(letter)));
  expect(fill(twice, ofBytes(TEMPLATED_BYTES / 2 - 2))).toHaveLength(TEMPLATED_BYTES - 1);
  expect(fill(twice, ofBytes(TEMPLATED_BYTES / 2))).toBeUndefined();
  expect(fill(twice, ofBytes(TEMPLATED_BYTES / 2, "é"))).toBeUndefined();

  const bound = (template: string) => new Template(template).cost()(1000);
  const many = JSON.stringify(new Array(250).fill("{{data}}"));
  expect(bound(many)).toBeGreaterThan(fill(many, ofBytes(1000))?.length ?? Infinity);
  for (const [template, most] of [
    ['["{{data.a}}","{{data.b}}","{{data.c.d}}"]', 1000],
    ['["{{data.a}}","{{data.b}}","{{data.a.c}}","{{type}}"]', 2200],
  ] as const)
    expect(bound(template)).toBe(new Template(template).bytes + most);
});

test.each([
  ['{"a":"{{ID}}"}', "unknown placeholder {{ID}}"],
  ['{"a":"{{payload.x}}"}', "unknown placeholder"],
  ['{"a":"{{data..x}}"}', "unknown placeholder"],
  ['{"a":"{{data.lines[0]}}"}', "not a path"],
  ['{"a":"{{data.name | upper}}"}', "not a path"],
  ['{"a":"{{data.x}"}', "no }} closes"],
  ['{"{{type}}" : 1}', "in the key"],
  [String.raw`"{\"a\":\"{{id}}\"}"`, "must be an object"],
  [`["{{data${".a".repeat(17)}}}"]`, "16 steps"],
  [JSON.stringify(["{{id}}".repeat(251)]), "250 placeholders"],
  ["42", "must be an object"],
  [JSON.stringify(["x".repeat(16_384)]), "16,384"],
])("a mistake is refused (%#)", (template, words) => {
  expect(() => new Template(template)).toThrow(words);
});
