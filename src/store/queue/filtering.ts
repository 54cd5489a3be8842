// Parsed JSON can take 64 times the memory of its text, and customers write the filters. So both the
// compiled filters and the parsed events that are held at one time are bounded by their size.

import { getHeapStatistics } from "node:v8";
import { parseExact } from "../../rules/exact-json.ts";
import { compileStoredFilter } from "../../rules/filters.ts";
import { MIB } from "../../rules/limits.ts";
import { fitting } from "../../runtime/collections.ts";
import { memoize } from "../../runtime/memo.ts";
import type { LaneRow } from "../tables.ts";

const BYTES_PER_CHARACTER = 64;

/** How much of events' data is parsed at one time. */
const SLICE_CHARACTERS = MIB / 4;

const filterOf = memoize(
  getHeapStatistics().heap_size_limit / 8,
  compileStoredFilter,
  (json) => json.length * BYTES_PER_CHARACTER,
);

/** For each of the events, the lanes that have no filter, or one that its data passes. */
export function passingLanes<Lane extends Pick<LaneRow, "filter">>(
  lanes: Lane[],
  events: { data: string }[],
): Lane[][] {
  if (lanes.every(({ filter }) => filter === null)) return events.map(() => lanes);
  const sized = events.map(({ data }) => ({ data, size: data.length }));
  const passing: Lane[][] = [];
  while (passing.length < events.length) {
    const slice = fitting(sized.slice(passing.length), SLICE_CHARACTERS).map(({ data }) => ({
      parsed: parseExact(data),
      passed: [] as Lane[],
    }));
    // Lane by lane, so that a filter is compiled once for the slice even when they do not all fit in memory.
    for (const lane of lanes) {
      const passes = lane.filter === null ? () => true : filterOf(lane.filter);
      for (const { parsed, passed } of slice) if (passes(parsed)) passed.push(lane);
    }
    passing.push(...slice.map(({ passed }) => passed));
  }
  return passing;
}
