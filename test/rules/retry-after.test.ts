import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { DAY } from "../../src/rules/duration.ts";
import { parseRetryAfter } from "../../src/rules/retry-after.ts";

const NOW = Date.UTC(2026, 10, 6, 8, 0, 0);

afterEach(() => vi.unstubAllEnvs());

test.each([
  ["0", 0],
  ["120", 120_000],
  [" 007 ", 7000],
  ["9999999999", DAY],
  ["9".repeat(400), DAY],
  ["Fri, 01 Jan 2100 00:00:00 GMT", DAY],
  ["Sun, 06 Nov 1994 08:49:37 GMT", 0],
  ["Sunday, 06-Nov-94 08:49:37 GMT", 0],
  ["Friday, 06-Nov-76 08:49:37 GMT", DAY],
])("%s is a wait of %i ms", (value, wait) => {
  expect(parseRetryAfter(value, NOW)).toBe(wait);
});

test.each(["Fri, 06 Nov 2026 08:02:00 GMT", "Friday, 06-Nov-26 08:02:00 GMT", "Fri Nov  6 08:02:00 2026"])(
  "%s is read as GMT in any time zone",
  (value) => {
    vi.stubEnv("TZ", "Asia/Tokyo");
    expect(parseRetryAfter(value, NOW)).toBe(120_000);
  },
);

test.each([
  "",
  "-3",
  "+3",
  "1.5",
  "1e3",
  "120, 120",
  "foo 2099",
  "2099-01-01T00:00:00Z",
  "Fri, 06 Nov 2026 08:02:00 PST",
  "Fri, 06 Nov 2026 24:00:00 GMT",
  "Wed, 31 Feb 2027 08:00:00 GMT",
])("%j is invalid", (value) => {
  expect(parseRetryAfter(value, NOW)).toBeUndefined();
});

test("any date within a day means the same as its seconds", () => {
  fc.assert(
    fc.property(fc.nat(4_000_000_000), fc.nat(86_400), (now, wait) => {
      expect(parseRetryAfter(new Date((now + wait) * 1000).toUTCString(), now * 1000)).toBe(wait * 1000);
    }),
    { seed: 1 },
  );
});
