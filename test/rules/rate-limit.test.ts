import { expect, test } from "vitest";
import { DAY, HOUR } from "../../src/rules/duration.ts";
import { RateLimit } from "../../src/rules/rate-limit.ts";

test("a rest saves up only one burst", () => {
  const limit = new RateLimit(200);
  const allowed = (now: number) => Array.from({ length: 500 }).filter(() => limit.allows("key", now)).length;
  expect([DAY, DAY + 500, DAY + HOUR].map(allowed)).toEqual([200, 100, 200]);
});
