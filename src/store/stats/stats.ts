import { sql } from "kysely";
import type { Steps } from "../../rules/chart-steps.ts";
import { reads } from "../../rules/modules.ts";
import { isLanePaused, isServicePaused } from "../config/pauses.ts";
import type { Db } from "../db.ts";
import { visibleDeliveries } from "../log/conditions.ts";
import { countFinished } from "../log/deliveries.ts";
import { POLLED } from "../queue/lanes.ts";
import { inAccount, type View } from "../view.ts";
import { readEndpointSums, readSeries } from "./attempts.ts";

export interface StatsRequest extends Steps {
  endpointId: string | undefined;
  /** How many endpoints to report on, worst first. */
  mostEndpoints: number;
  now: number;
}

/** Counting every failure would take as long as there are failures. */
const MOST_UNRESOLVED = 1000;

export async function readStats(db: Db, view: View, request: StatsRequest) {
  const { endpointId, mostEndpoints, now } = request;
  const attempts = { ...request, endpointIds: endpointId === undefined ? undefined : [endpointId] };
  const { since, series } = await readSeries(db, view, attempts);
  const endpoints = await readEndpointSums(db, view, attempts, mostEndpoints);

  const notResent = { status: "failed", latest: true, endpoint_id: endpointId } as const;
  const unresolved = await countFinished(db, view, notResent, MOST_UNRESOLVED);
  return { since, series, endpoints, unresolved, ...(await readBacklog(db, view, now, endpointId)) };
}

/** How many deliveries are pending, and since when the oldest that is not paused has been due. */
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
    // What waits for a poll is not late by Relay's doing.
    .where("owner", "is distinct from", POLLED)
    .where(sql<boolean>`not (${isServicePaused(db)} or ${isLanePaused(db)})`)
    .where(inAccount(view))
    .where(ofEndpoint(endpointId))
    .executeTakeFirstOrThrow();
  const isKnown = oldest !== null && oldest <= now && reads(view.modules, "*");
  return { pending: count, oldest_due_at: isKnown ? oldest : null };
}

function ofEndpoint(id: string | undefined) {
  return id === undefined ? sql<boolean>`true` : sql<boolean>`endpoint_id = ${id}`;
}
