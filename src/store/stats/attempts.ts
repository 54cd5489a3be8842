// Counts of attempts over time, read from rollups.

import { type Expression, type SqlBool, sql } from "kysely";
import { floorTo, type Steps } from "../../rules/chart-steps.ts";
import { groupBy, indexBy } from "../../runtime/collections.ts";
import { pausedMs } from "../config/pauses.ts";
import type { Db } from "../db.ts";
import { visibleDeliveries } from "../log/conditions.ts";
import type { RollupSums } from "../tables.ts";
import type { View } from "../view.ts";
import { type Tile, tilesOver } from "./spans.ts";

export interface AttemptsRequest extends Steps {
  now: number;
  /** Only attempts at these. */
  endpointIds: string[] | undefined;
}

const SUMS = [
  sql<number>`sum(succeeded)`.as("succeeded"),
  sql<number>`sum(failed)`.as("failed"),
  sql<number>`sum(total_ms)`.as("total_ms"),
  sql<number>`max(max_ms)`.as("max_ms"),
] as const;

/** For each step, the sums that make it up. */
export async function readSeries(db: Db, view: View, request: AttemptsRequest) {
  const { since, steps } = await tilesOf(db, request);
  const rows = await rollupsAt(db, view, request, steps.flat())
    .select(["at", ...SUMS])
    .groupBy("at")
    .execute();
  const byTime = indexBy(rows, (row) => String(row.at));
  const series = steps.map((tiles): RollupSums[] => tiles.flatMap(({ at }) => byTime.get(String(at)) ?? []));
  return { since, series };
}

/** The sums of each endpoint that had attempts, most failures first. */
export async function readEndpointSums(db: Db, view: View, request: AttemptsRequest, most: number) {
  const sums = rollupsAt(db, view, request, (await tilesOf(db, request)).whole)
    .select(["endpoint_id", ...SUMS])
    .groupBy("endpoint_id");
  return db.sql
    .selectFrom(sums.as("sums"))
    .innerJoin("endpoints", "endpoints.id", "sums.endpoint_id")
    .selectAll("sums")
    .select(["account", "url", "profile", "failing_since", pausedMs(db), "disabled_reason"])
    .orderBy("failed", "desc")
    .orderBy("endpoint_id")
    .limit(most)
    .execute();
}

/** History from before format 6 has rollups only of whole steps in UTC, so there a step gets the nearest of those. */
async function tilesOf(db: Db, { stepMs, starts, since: wanted, now }: AttemptsRequest) {
  const noted = db.sql.selectFrom("meta").select("value").where("name", "=", "fine_rollups_since");
  const fineSince = Number((await noted.executeTakeFirst())?.value ?? 0);
  const since = wanted < fineSince ? floorTo(wanted, stepMs) : wanted;
  const edges = starts.map((start, index) => {
    const nearest = start < fineSince ? floorTo(start + stepMs / 2, stepMs) : start;
    return index === 0 ? since : Math.max(nearest, since);
  });
  const over = (from: number, to = Infinity) => tilesOver(from, to, now, fineSince);
  return { since, steps: edges.map((edge, index) => over(edge, edges[index + 1])), whole: over(since) };
}

function rollupsAt(db: Db, view: View, { endpointIds }: AttemptsRequest, tiles: Tile[]) {
  const ofEndpoints: Expression<SqlBool> = endpointIds ? db.oneOf("endpoint_id", endpointIds) : sql`true`;
  // Across accounts, SQLite would otherwise go through all the rollups of a span, however old.
  const rollups = view.account === null ? db.indexedBy("rollups", "rollups_by_time") : "rollups";
  // One search for each span, since the key begins with it.
  const searches = [...groupBy(tiles, (tile) => tile.span)].map(([span, alike]) =>
    db.sql
      .selectFrom(rollups)
      .selectAll()
      .where("span", "=", span)
      .where(
        "at",
        "in",
        alike.map((tile) => tile.at),
      )
      .where(visibleDeliveries(db, view))
      .where(ofEndpoints),
  );
  return db.sql.selectFrom(searches.reduce((all, one) => all.unionAll(one)).as("found"));
}
