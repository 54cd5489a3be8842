import { expect, test } from "vitest";
import { stepsOf, type Zone, zoneNamed } from "../../src/rules/chart-steps.ts";
import { DAY, HOUR } from "../../src/rules/duration.ts";

/** Between them, clocks change at 2 at night, at midnight in both directions, into midnight, by half an hour, and never. */
const ZONES = [
  "Europe/Lisbon",
  "America/Santiago",
  "America/Havana",
  "America/Nuuk",
  "Australia/Lord_Howe",
  "Asia/Kathmandu",
];

test.each(ZONES)(
  "all year in %s, each step of 30 days begins with the first instant of a day",
  (timeZone) => {
    const { format: dayOf } = new Intl.DateTimeFormat("en", { timeZone });
    const zone = zoneNamed(timeZone) as Zone;
    for (let now = Date.UTC(2026, 0); now < Date.UTC(2027, 1); now += 13 * DAY + 5 * HOUR) {
      const { starts } = stepsOf("30d", zone, now, 0);
      const days = starts.map(dayOf);
      expect([days[0], days.at(-1)]).toEqual([dayOf(now - 30 * DAY), dayOf(now)]);
      expect(starts.slice(1).map((start) => dayOf(start - 1))).toEqual(days.slice(0, -1));
      expect(new Set(days).size).toBe(days.length);
    }
  },
);

test.each(ZONES)("all year in %s, the steps of 7 days begin at midnight, 6, noon and 18", (timeZone) => {
  const { format: timeOf } = new Intl.DateTimeFormat("en-GB", { timeZone, timeStyle: "short" });
  const zone = zoneNamed(timeZone) as Zone;
  const seen = new Set<string>();
  for (let now = Date.UTC(2026, 0); now < Date.UTC(2027, 1); now += 6 * DAY + 5 * HOUR)
    for (const start of stepsOf("7d", zone, now, 0).starts) seen.add(timeOf(start));
  // Where the clocks skip midnight, that day begins at 1.
  if (timeZone.startsWith("America")) seen.delete("01:00");
  expect([...seen].sort()).toEqual(["00:00", "06:00", "12:00", "18:00"]);
});
