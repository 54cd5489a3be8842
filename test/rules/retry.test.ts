import fc from "fast-check";
import { expect, test } from "vitest";
import { internalError } from "../../src/rules/outcome.ts";
import { decide } from "../../src/rules/retry.ts";
import { answered, NOW, relay, SEEDED, standard } from "./fixtures.ts";

const retryIn = (ms: number) => ({ kind: "retry", at: NOW + ms });

test.each([
  [200, { kind: "succeeded" }],
  [299, { kind: "succeeded" }],
  [300, retryIn(5000)],
  [404, retryIn(5000)],
  [410, { kind: "failed" }],
])("a first answer of %i comes to %o", (status, decision) => {
  expect(decide(standard, 1, answered(status), NOW, 0.5)).toEqual(decision);
});

test("Relay's own fault is retried, and so is a 410 that the profile does not believe", () => {
  expect(decide(standard, 1, internalError(""), NOW, 0.5)).toEqual(retryIn(5000));
  expect(decide(relay, 1, answered(410), NOW, 0)).toEqual(retryIn(60_000));
});

test("jitter spans the profile's range evenly", () => {
  const draws = [0, 0.25, 1 - Number.EPSILON];
  expect(draws.map((random) => decide(standard, 1, answered(500), NOW, random))).toEqual(
    [4500, 4750, 5500].map(retryIn),
  );
  expect(draws.map((random) => decide(relay, 1, answered(500), NOW, random))).toEqual(
    [60_000, 61_500, 66_000].map(retryIn),
  );
});

test("Retry-After counts on four statuses only, and only where the profile honours it", () => {
  const statuses = Array.from({ length: 300 }, (_, index) => 300 + index);
  const honoured = (profile: typeof standard) =>
    statuses.filter((status) => {
      const decision = decide(profile, 1, answered(status, "120"), NOW, 0);
      return decision.kind === "retry" && decision.at === NOW + 120_000;
    });
  expect(honoured(standard)).toEqual([429, 502, 503, 504]);
  expect(honoured(relay)).toEqual([]);
});

test("Retry-After never brings an attempt forward, and never adds one", () => {
  const draw = fc.double({ min: 0, max: 1, maxExcluded: true, noNaN: true });
  const property = fc.property(
    fc.integer({ min: 1, max: 12 }),
    fc.nat(86_400),
    draw,
    (number, seconds, random) => {
      const plain = decide(standard, number, answered(503), NOW, random);
      expect(plain.kind).toBe(number < 10 ? "retry" : "failed");
      expect(decide(standard, number, answered(503, `${seconds}`), NOW, random)).toEqual(
        plain.kind === "retry" ? retryIn(Math.max(plain.at - NOW, seconds * 1000)) : plain,
      );
    },
  );
  fc.assert(property, SEEDED);
});
