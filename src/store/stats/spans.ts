import { DAY, HOUR, MINUTE } from "../../rules/duration.ts";

export interface Span {
  rangeMs: number;
  stepMs: number;
}

/** Each range has rollups of its own, a step wide, so that a chart reads one row a step, endpoint and module. */
export const RANGES = {
  "1h": { rangeMs: HOUR, stepMs: MINUTE },
  "24h": { rangeMs: DAY, stepMs: HOUR },
  "7d": { rangeMs: 7 * DAY, stepMs: 6 * HOUR },
  "30d": { rangeMs: 30 * DAY, stepMs: DAY },
} satisfies Record<string, Span>;

export const SPANS: Span[] = Object.values(RANGES);
