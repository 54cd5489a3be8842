import { QUARTER_HOUR } from "../../rules/chart-steps.ts";
import { DAY, HOUR, MINUTE } from "../../rules/duration.ts";

/** Attempts are rolled up at several widths, so that any stretch of time takes few rows to cover. */
export interface Span {
  ms: number;
  keptMs: number;
}

/** Widest first. Each is a whole number of the next. */
export const SPANS: Span[] = [
  ...[DAY, 6 * HOUR, HOUR, QUARTER_HOUR].map((ms) => ({ ms, keptMs: 30 * DAY })),
  { ms: MINUTE, keptMs: HOUR },
];

/** A rollup's place in time. */
export interface Tile {
  span: number;
  at: number;
}

/**
 * The fewest tiles that cover the time from `from` to `to`, leaving out those after `now`. Before `fineSince`, no
 * quarters of an hour were kept.
 */
export function tilesOver(from: number, to: number, now: number, fineSince: number): Tile[] {
  const tiles: Tile[] = [];
  for (let at = from; at < to && at <= now; ) {
    const fits = ({ ms }: Span) => at % ms === 0 && at + ms <= to && (ms !== QUARTER_HOUR || at >= fineSince);
    const span = SPANS.find(fits)?.ms ?? MINUTE;
    tiles.push({ span, at });
    at += span;
  }
  return tiles;
}
