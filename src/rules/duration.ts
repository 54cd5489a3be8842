export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const UNITS = { ms: 1, s: SECOND, m: MINUTE, h: HOUR, d: DAY };

/** A century. Any sum of such durations is still a date and an exact integer. */
const LONGEST = 36_500 * DAY;

export const DURATION_HINT = "a number and one of ms, s, m, h, d, such as 90s or 24h";

/** The milliseconds in a duration such as `1.5h`, or undefined if it is not one. */
export function parseDuration(text: string): number | undefined {
  const match = /^(\d+(?:\.\d+)?)(ms|s|m|h|d)$/.exec(text);
  if (!match) return undefined;
  const ms = Math.round(Number(match[1]) * UNITS[match[2] as keyof typeof UNITS]);
  return ms <= LONGEST ? ms : undefined;
}

/** The milliseconds in a duration that was validated when it was saved. */
export function milliseconds(duration: string): number {
  const ms = parseDuration(duration);
  if (ms === undefined) throw new Error(`"${duration}" is not a duration`);
  return ms;
}
