import { expect, test } from "vitest";
import { milliseconds, parseDuration } from "../../src/rules/duration.ts";

test.each([
  ["0s", 0],
  ["200ms", 200],
  ["1.1s", 1100],
  ["5m", 300_000],
  ["1.5h", 5_400_000],
  ["30d", 2_592_000_000],
])("%s is %i ms", (text, ms) => {
  expect(milliseconds(text)).toBe(ms);
});

test.each(["", "5", "s", "-1s", "1e3s", "1w", "1M", "1h30m", "1,5h", "36501d"])(
  "%j is not a duration",
  (text) => {
    expect(parseDuration(text)).toBeUndefined();
    expect(() => milliseconds(text)).toThrow(`"${text}" is not a duration`);
  },
);
