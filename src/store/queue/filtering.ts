import { type Exact, parseExact } from "../../rules/exact-json.ts";
import { compileStoredFilter } from "../../rules/filters.ts";
import { memoize } from "../../runtime/memo.ts";
import type { LaneRow } from "../tables.ts";

const filterOf = memoize(10_000, compileStoredFilter);

/** The lanes that have no filter, or one that the data passes. It is parsed only if some lane has one. */
export function passingLanes<Lane extends Pick<LaneRow, "filter">>(lanes: Lane[], data: string): Lane[] {
  let parsed: Exact | undefined;
  return lanes.filter(({ filter }) => {
    if (filter === null) return true;
    parsed ??= parseExact(data);
    return filterOf(filter)(parsed);
  });
}
