// Where the steps of a chart begin, on the clock of whoever looks at it.

import { DAY, HOUR, MINUTE } from "./duration.ts";

/** Every time zone is a whole number of these from UTC. */
export const QUARTER_HOUR = 15 * MINUTE;

export const RANGES = {
  "1h": { rangeMs: HOUR, stepMs: MINUTE },
  "24h": { rangeMs: DAY, stepMs: HOUR },
  "7d": { rangeMs: 7 * DAY, stepMs: 6 * HOUR },
  "30d": { rangeMs: 30 * DAY, stepMs: DAY },
};

export type Range = keyof typeof RANGES;

export interface Steps {
  stepMs: number;
  /** Oldest first. The first step is the one in which the range begins, and the last is in progress. */
  starts: number[];
  /** Where counting begins, within the first step or later. */
  since: number;
}

/** How far a time zone's clocks are ahead of UTC at a time. */
export type Zone = (time: number) => number;

/** Undefined if there is no such zone. */
export function zoneNamed(timeZone: string): Zone | undefined {
  try {
    const format = new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
    return (time) => {
      const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(format.format(time)) ?? [];
      return (sign === "-" ? -1 : 1) * (Number(hours) * HOUR + Number(minutes) * MINUTE);
    };
  } catch {
    return undefined;
  }
}

export const UTC: Zone = () => 0;

export const floorTo = (time: number, unit: number) => Math.floor(time / unit) * unit;

export function stepsOf(range: Range, zone: Zone, now: number, keptSince: number): Steps {
  const { rangeMs, stepMs } = RANGES[range];
  const starts = [];
  for (let time = now; time >= now - rangeMs; ) {
    const start = startOfStep(time, stepMs, stepMs === MINUTE ? UTC : zone);
    starts.unshift(start);
    // Whatever a zone does with its clocks, the loop must end.
    time = Math.min(start, time) - 1;
  }
  const since = floorTo(Math.max(now - rangeMs, keptSince), Math.min(stepMs, QUARTER_HOUR));
  return { stepMs, starts, since };
}

function startOfStep(time: number, stepMs: number, zone: Zone): number {
  const offset = zone(time);
  const onTheClock = floorTo(time + offset, stepMs);
  const start = onTheClock - offset;
  if (stepMs <= HOUR) return start;
  // If the clocks have changed since, the step began by the earlier offset.
  const earlierOffset = zone(start - 1);
  const earlier = onTheClock - earlierOffset;
  // Unless the change came at that very time, and so begins the step itself.
  const isAtChange = zone(start) === offset && zone(earlier) !== earlierOffset;
  return isAtChange ? start : earlier;
}
