import fc from "fast-check";
import { expect, test } from "vitest";
import { parseTime } from "../../src/rules/time.ts";
import { SEEDED } from "./fixtures.ts";

test.each([
  ["2020-03-01T10:15Z", "10:15:00.000"],
  ["2020-03-01T10:15:00+0100", "09:15:00.000"],
  ["2020-03-01T10:15:00+01", "09:15:00.000"],
  ["2020-03-01t10:15:00,5z", "10:15:00.500"],
  ["2020-03-01 10:15:00.123456+05:30", "04:45:00.123"],
  ["2020-03-01 10:15:00-03", "13:15:00.000"],
  ["2020-03-01 10:15:00 UTC", "10:15:00.000"],
  ["2020-03-01 10:15:00.1234567 +01:00", "09:15:00.123"],
  ["2020-03-01 10:15:00 +0100 CET", "09:15:00.000"],
  ["2020-03-01 10:15:00 +0300 +03", "07:15:00.000"],
  ["2020-03-01T10:15+01:00[Europe/Paris]", "09:15:00.000"],
  ["2020-03-01 10:15:00.5 +0000 UTC m=+0.001", "10:15:00.500"],
  ["Sun, 01 Mar 2020 10:15:00 GMT", "10:15:00.000"],
  [" 2020-03-01\n", "00:00:00.000"],
])("%j is %s UTC", (text, clock) => {
  expect(parseTime(text)).toBe(Date.parse(`2020-03-01T${clock}Z`));
});

test.each([
  "2020-03-01T10:15:00",
  "2020-03-01 10:15",
  // A + that a URL has turned into a space.
  "2020-03-01T10:15:00 01:00",
  // The name of three different zones.
  "2020-03-01 10:15:00 IST",
  "2020-03-01 10:15:00 GMT +0100",
  "2020-03-01 10:15:00Z +01",
  "2020-02-30",
  "2020-13-01T10:15Z",
  "2020-03-01T24:00Z",
  "01/03/2020",
  "Sun, 01 Mar 2020 10:15:00",
  "Invalid Date",
  "1583057700",
  "",
])("%j is refused", (text) => expect(parseTime(text)).toBeUndefined());

test("agrees with Date on any ISO time and offset", () => {
  const dates = fc.date({ min: new Date(0), max: new Date("9999-01-01"), noInvalidDate: true });
  const offsets = fc.stringMatching(/^[+-](0\d|1[0-4]):(00|30|45)$/);
  const property = fc.property(dates, offsets, (date, offset) => {
    const text = date.toISOString().replace("Z", offset);
    expect(parseTime(text)).toBe(Date.parse(text));
  });
  fc.assert(property, SEEDED);
});
