import { DAY, SECOND } from "./duration.ts";

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
const MONTH = `(?<month>${MONTHS.join("|")})`;
const WEEKDAY = "(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)";
const LONG_WEEKDAY = "(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day";
const TIME = "(?<hour>[01]\\d|2[0-3]):(?<minute>[0-5]\\d):(?<second>[0-5]\\d|60)";

/** RFC 9110's three forms, all in GMT. `Date.parse` would take `foo 2099`, and read the last as local time. */
const DATE_FORMS = [
  new RegExp(`^${WEEKDAY}, (?<day>\\d\\d) ${MONTH} (?<year>\\d{4}) ${TIME} GMT$`),
  new RegExp(`^${LONG_WEEKDAY}, (?<day>\\d\\d)-${MONTH}-(?<year>\\d\\d) ${TIME} GMT$`),
  new RegExp(`^${WEEKDAY} ${MONTH} (?<day>[ \\d]\\d) ${TIME} (?<year>\\d{4})$`),
];

/** The wait that a `Retry-After` header asks for, in milliseconds and at most a day. Undefined if invalid. */
export function parseRetryAfter(value: string, now: number): number | undefined {
  const text = value.trim();
  const due = /^\d+$/.test(text) ? now + Number(text) * SECOND : parseHttpDate(text, now);
  return due === undefined ? undefined : Math.min(Math.max(due - now, 0), DAY);
}

function parseHttpDate(text: string, now: number): number | undefined {
  const parts = DATE_FORMS.map((form) => form.exec(text)?.groups).find(Boolean);
  if (!parts) return undefined;
  const { year = "", month = "", day, hour, minute, second } = parts;
  const fullYear = year.length === 2 ? expandYear(Number(year), now) : Number(year);
  const midnight = new Date(Date.UTC(fullYear, MONTHS.indexOf(month), Number(day)));
  // A day that the month does not have, such as 31 February, rolls over.
  if (midnight.getUTCDate() !== Number(day)) return undefined;
  return midnight.setUTCHours(Number(hour), Number(minute), Number(second));
}

/** The latest year with these last two digits that is at most 50 years ahead, as RFC 9110 prescribes. */
function expandYear(twoDigits: number, now: number): number {
  const latest = new Date(now).getUTCFullYear() + 50;
  return latest - ((latest - twoDigits) % 100);
}
