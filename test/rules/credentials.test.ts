import fc from "fast-check";
import { expect, test } from "vitest";
import { type Credentials, rotate, signingSecrets } from "../../src/rules/credentials.ts";
import { SEEDED } from "./fixtures.ts";

const first: Credentials = { secret: "A", retiring: [] };

test("each earlier secret signs until its own overlap ends", () => {
  const third = rotate(rotate(first, "B", 100, 0), "C", 100, 50);
  expect([99, 100, 149, 150].map((now) => signingSecrets(third, now).join(""))).toEqual([
    "CBA",
    "CB",
    "CB",
    "C",
  ]);
});

test("a rotation with no overlap keeps no earlier secret", () => {
  expect(rotate(rotate(first, "B", 100, 0), "C", 0, 1)).toEqual({ secret: "C", retiring: [] });
});

test("after any rotations the previous secret signs, at most six do, and none outlives the last overlap", () => {
  const rotations = fc.array(fc.tuple(fc.nat(20), fc.integer({ min: 1, max: 500 })), {
    maxLength: 20,
    size: "max",
  });
  const property = fc.property(rotations, (steps) => {
    let [current, now] = [first, 0];
    for (const [index, [pause, overlap]] of steps.entries()) {
      now += pause;
      const next = rotate(current, `${index}`, overlap, now);
      expect(signingSecrets(next, now + overlap - 1).slice(0, 2)).toEqual([next.secret, current.secret]);
      expect(signingSecrets(next, now).length).toBeLessThanOrEqual(6);
      expect(signingSecrets(next, now + overlap)).toEqual([next.secret]);
      current = next;
    }
  });
  fc.assert(property, SEEDED);
});

test("with room for one signature, only a rotation that promised it keeps the old secret signing", () => {
  expect(signingSecrets(rotate(first, "B", 100, 0, "one"), 99, "one")).toEqual(["A"]);
  expect(signingSecrets(rotate(first, "B", 100, 0), 99, "one")).toEqual(["B"]);
});
