import fc from "fast-check";
import { expect, test } from "vitest";
import { firstIdAt, newId } from "../../src/rules/ids.ts";
import { NOW, SEEDED } from "./fixtures.ts";

test("ids made in one millisecond are distinct, and sort as they were made", () => {
  const ids = Array.from({ length: 5000 }, () => newId("dlv", NOW));
  expect([...new Set(ids)].sort()).toEqual(ids);
  expect(ids.filter((id) => !/^dlv_[0-9A-Za-z]{22}$/.test(id))).toEqual([]);
});

test("firstIdAt divides the ids made before a time from all others", () => {
  const offset = fc.oneof(fc.integer({ min: -2, max: 2 }), fc.maxSafeInteger());
  const property = fc.property(fc.integer({ min: 0, max: 10 * NOW }), offset, (made, by) => {
    expect(newId("evt", made) < firstIdAt("evt", made + by)).toBe(by > 0);
  });
  fc.assert(property, SEEDED);
});
