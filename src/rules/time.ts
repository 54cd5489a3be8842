import { MINUTE } from "./duration.ts";

const DATE = String.raw`(?<date>\d{4}-\d\d-\d\d)`;
const CLOCK = String.raw`(?<clock>(?:[01]\d|2[0-3]):[0-5]\d)(?::(?<second>[0-5]\d)(?:[.,](?<fraction>\d+))?)?`;
const OFFSET = String.raw`(?<sign>[+-])(?<hours>[01]\d|2[0-3])(?::?(?<minutes>[0-5]\d))?`;

/** After the offset, Go prints the zone's name, such as ` CET` or ` +03`, and Java `[Europe/Paris]`. */
const ZONE = String.raw`(?:Z|UTC|GMT|${OFFSET}(?: [A-Z]{3,5}| [+-]\d{2,4})?)(?:\[[\w/+-]+\])?`;

/** Go adds this to a time that came from its clock. */
const MONOTONIC = String.raw`(?: m=[+-][\d.]+)?`;

const TIME = new RegExp(`^${DATE}(?:[T ]${CLOCK} ?${ZONE}${MONOTONIC})?$`, "i");

export const TIME_HINT = "an ISO 8601 time with a zone, such as 2026-01-31T09:00:00Z";

/**
 * Unix milliseconds, from a time as common languages and databases print it, or from a date (midnight UTC).
 * Undefined for anything else, also for a time with no zone, which could be anyone's.
 */
export function parseTime(text: string): number | undefined {
  const parts = TIME.exec(text.trim())?.groups;
  if (!parts) return parseUtcString(text.trim());
  const { date = "", clock = "00:00", second = "00", fraction = "", sign, hours = 0, minutes = 0 } = parts;
  const wallTime = new Date(`${date}T${clock}:${second}.${fraction.padEnd(3, "0").slice(0, 3)}Z`);
  // Date takes 30 February for a day in March.
  if (!wallTime.toJSON()?.startsWith(date)) return undefined;
  const offset = (Number(hours) * 60 + Number(minutes)) * MINUTE;
  return wallTime.getTime() + (sign === "-" ? offset : -offset);
}

/** Such as `Sun, 01 Mar 2020 10:15:00 GMT`. `Date.parse` guesses at much else, so it must give the text back. */
function parseUtcString(text: string): number | undefined {
  const time = Date.parse(text);
  return !Number.isNaN(time) && new Date(time).toUTCString() === text ? time : undefined;
}
