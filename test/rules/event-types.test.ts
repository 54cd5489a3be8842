import fc from "fast-check";
import { expect, test } from "vitest";
import { ownModule, patternsMatching, TYPE_PATTERN } from "../../src/rules/event-types.ts";
import { SEEDED } from "./fixtures.ts";

test.each(["invoice", "invoice.line.added", "invoice:paid", "invoice/a.b"])(
  "%s belongs to invoice",
  (type) => {
    expect(ownModule(type)).toBe("invoice");
  },
);

test.each(["", "invoice*", "*.paid", "a.*.b", "**", "a b", "a\n", "a".repeat(201)])(
  "%j is no pattern",
  (text) => {
    expect(TYPE_PATTERN.test(text)).toBe(false);
  },
);

test("a pattern matches its own type or, with a star, every type that starts with its prefix", () => {
  const text = (maxLength: number) =>
    fc.string({ unit: fc.constantFrom(..."ab.:/"), minLength: 1, maxLength });
  const patterns = fc.oneof(
    text(2),
    text(2).map((prefix) => `${prefix}*`),
    fc.constant("*"),
  );
  const property = fc.property(
    text(5),
    patterns.filter((each) => TYPE_PATTERN.test(each)),
    (type, pattern) => {
      const matches = pattern.endsWith("*") ? type.startsWith(pattern.slice(0, -1)) : type === pattern;
      expect(patternsMatching(type).includes(pattern)).toBe(matches);
    },
  );
  fc.assert(property, { ...SEEDED, numRuns: 2000 });
});
