import { DAY, HOUR, MINUTE, SECOND } from "../../../src/rules/duration.ts";

const relative = new Intl.RelativeTimeFormat("en", { style: "long" });
const moment = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

export const count = (number: number) => number.toLocaleString("en");

export const counted = (number: number, one: string, many = `${one}s`) =>
  `${count(number)} ${number === 1 ? one : many}`;

export const deliveries = (number: number) => counted(number, "delivery", "deliveries");

/** The API stops counting unresolved failures at 1,000. */
export const unresolved = (number: number) => count(number) + (number >= 1000 ? "+" : "");

export function duration(ms: number | null): string {
  if (ms === null) return "–";
  return ms < SECOND ? `${Math.round(ms)} ms` : `${Number((ms / SECOND).toFixed(1))} s`;
}

/** In the shortest unit that has at least one, so that a few attempts never show as none. */
export function pace(number: number, overMs: number): string {
  const units = { "a minute": MINUTE, "an hour": HOUR, "a day": DAY };
  const [name, ms] = Object.entries(units).find(([, unit]) => number * unit >= overMs) ?? ["a day", DAY];
  return `${count(Number(((number * ms) / overMs).toPrecision(2)))} ${name}`;
}

/** Rounded down, so that one failure never shows as 100%. */
export function successRate({ succeeded, failed }: { succeeded: number; failed: number }): string {
  return succeeded + failed === 0 ? "–" : `${Math.floor((succeeded * 1000) / (succeeded + failed)) / 10}%`;
}

export const dateTime = (time: string) => moment.format(new Date(time));

export function fromNow(time: string, now: number): string {
  const ms = Date.parse(time) - now;
  const size = Math.abs(ms);
  if (size >= 2 * DAY) return relative.format(Math.round(ms / DAY), "day");
  if (size >= HOUR) return relative.format(Math.round(ms / HOUR), "hour");
  if (size >= MINUTE) return relative.format(Math.trunc(ms / MINUTE), "minute");
  return size < 2 * SECOND ? "just now" : relative.format(Math.trunc(ms / SECOND), "second");
}

/** Its URL without the scheme. A poll endpoint has none. */
export const endpointName = ({ id, url }: { id: string; url: string | null }) =>
  url?.replace(/^https?:\/\//, "") ?? `Poll endpoint ${id}`;
