import { expect, test } from "vitest";
import { DAY } from "../../src/rules/duration.ts";
import { type Health, judge } from "../../src/rules/health.ts";
import { internalError } from "../../src/rules/outcome.ts";
import { answered, NOW, relay, standard } from "./fixtures.ts";

const healthy: Health = { failing_since: null, paused_ms: 0, warned: false, disabled_reason: null };
const failing: Health = { ...healthy, failing_since: NOW };
const warned: Health = { ...failing, warned: true };

test("the first failure starts the count, and a success ends it however late", () => {
  expect(judge(healthy, standard, answered(500), NOW)).toEqual(failing);
  expect(judge(failing, standard, answered(200), NOW + 9 * DAY)).toEqual(healthy);
});

test.each([
  [3, standard],
  [5, relay],
])("a failure disables after exactly %i days", (days, profile) => {
  expect(judge(warned, profile, answered(500), NOW + days * DAY - 1)).toBe(warned);
  expect(judge(failing, profile, answered(500), NOW + days * DAY)).toEqual({
    ...failing,
    disabled_reason: "failing",
  });
});

test("the first failure past a third of the time warns, and a success clears the warning", () => {
  expect(judge(failing, standard, answered(500), NOW + DAY - 1)).toBe(failing);
  expect(judge(failing, standard, answered(500), NOW + DAY)).toEqual(warned);
  expect(judge(warned, standard, answered(200), NOW + DAY)).toEqual(healthy);
});

test("a 410 disables only where the profile says so", () => {
  expect(judge(healthy, standard, answered(410), NOW)).toEqual({ ...failing, disabled_reason: "gone" });
  expect(judge(healthy, relay, answered(410), NOW)).toEqual(failing);
});

test("Relay's own fault changes nothing", () => {
  for (const health of [healthy, failing])
    expect(judge(health, standard, internalError(""), NOW + 9 * DAY)).toBe(health);
});

test.each([200, 410, 500])("a disabled endpoint keeps its reason after a %i", (status) => {
  const disabled: Health = { ...failing, disabled_reason: "manual" };
  expect(judge(disabled, standard, answered(status), NOW + 9 * DAY)).toBe(disabled);
});
