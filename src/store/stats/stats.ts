import { sql } from "kysely";
import { reads } from "../../rules/modules.ts";
import type { Db } from "../db.ts";
import { visibleDeliveries } from "../log/conditions.ts";
import { countFinished } from "../log/deliveries.ts";
import { inAccount, type View } from "../view.ts";

export interface StatsRequest {
  from: number;
  stepMs: number;
  endpointId: string | undefined;
  /** How many endpoints to report on, worst first. */
  mostEndpoints: number;
  now: number;
}

/** Counting every failure would take as long as there are failures. */
const MOST_UNRESOLVED = 1000;

const SUMS = [
  sql<number>`sum(succeeded)`.as("succeeded"),
  sql<number>`sum(failed)`.as("failed"),
  sql<number>`sum(total_ms)`.as("total_ms"),
  sql<number>`max(max_ms)`.as("max_ms"),
] as const;

export async function readStats(
  db: Db,
  view: View,
  { from, stepMs, endpointId, mostEndpoints, now }: StatsRequest,
) {
  const rollups = db.sql
    .selectFrom("rollups")
    .where("span", "=", stepMs)
    .where("at", ">=", Math.max(from, view.keptSince - stepMs + 1))
    .where("at", "<=", now)
    .where(visibleDeliveries(db, view))
    .where(ofEndpoint(endpointId));

  const series = await rollups
    .select(["at", ...SUMS])
    .groupBy("at")
    .execute();
  const endpoints = await db.sql
    .selectFrom(
      rollups
        .select(["endpoint_id", ...SUMS])
        .groupBy("endpoint_id")
        .as("sums"),
    )
    .innerJoin("endpoints", "endpoints.id", "sums.endpoint_id")
    .selectAll("sums")
    .select(["account", "url", "profile", "failing_since", "disabled_reason"])
    .orderBy("failed", "desc")
    .orderBy("endpoint_id")
    .limit(mostEndpoints)
    .execute();

  const notResent = { status: "failed", latest: true, endpoint_id: endpointId } as const;
  const unresolved = await countFinished(db, view, notResent, MOST_UNRESOLVED);
  return { series, endpoints, unresolved, ...(await readBacklog(db, view, now, endpointId)) };
}

/** How many deliveries are pending, and since when the oldest has been due. */
export async function readBacklog(db: Db, view: View, now: number, endpointId?: string) {
  const pending = db.sql.selectFrom("queue").where(visibleDeliveries(db, view, endpointId));
  const { count } = await pending.select(sql<number>`count(*)`.as("count")).executeTakeFirstOrThrow();

  // One look at the head of each due lane, however long its queue. A head may be of any module.
  const head = db.sql
    .selectFrom("queue")
    .select("queue.due_at")
    .where("queue.endpoint_id", "=", sql.ref<string>("lanes.endpoint_id"))
    .where("queue.epoch", "=", sql.ref<number>("lanes.epoch"))
    .orderBy("queue.turn")
    .orderBy("queue.due_at")
    .limit(1);
  const { oldest } = await db.sql
    .selectFrom("lanes")
    .select(sql<number | null>`min(${head})`.as("oldest"))
    .where("due_at", "<=", now)
    .where(inAccount(view))
    .where(ofEndpoint(endpointId))
    .executeTakeFirstOrThrow();
  const isKnown = oldest !== null && oldest <= now && reads(view.modules, "*");
  return { pending: count, oldest_due_at: isKnown ? oldest : null };
}

function ofEndpoint(id: string | undefined) {
  return id === undefined ? sql<boolean>`true` : sql<boolean>`endpoint_id = ${id}`;
}
