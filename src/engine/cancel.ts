// A cancelled delivery leaves the queue at once, whichever node owns its lane and whether or not that node is alive.
// The lane is revised, so the owner drops what it holds in memory. An attempt that it has begun runs to its end, and
// the settle adds that to the cancelled delivery.

import { type AuditAction, details } from "../rules/audit.ts";
import { notFound } from "../rules/refusal.ts";
import { distinct, idsOf, indexBy } from "../runtime/collections.ts";
import { lockAccount } from "../store/config/accounts.ts";
import type { Db } from "../store/db.ts";
import { markEventCancelled } from "../store/log/cancelled.ts";
import {
  dueBy,
  endpointIds,
  type LockedLane,
  lockAccountLanes,
  lockLane,
  POLLED,
  reviseLanes,
} from "../store/queue/lanes.ts";
import { pendingOfEvent, takeFromQueue } from "../store/queue/queue.ts";
import { countReplayed, readReplayed } from "../store/replays/results.ts";
import type { EventRow, QueueRow } from "../store/tables.ts";
import { audit, auditNothing, type Entry } from "./audit.ts";
import { finishedRow } from "./ledger.ts";

export type EventRef = Pick<EventRow, "id" | "account" | "module">;

export type DeliveryRef = Pick<QueueRow, "id" | "endpoint_id">;

/** False if it was not pending. */
export async function cancelDelivery(
  db: Db,
  { id, endpoint_id }: DeliveryRef,
  now: number,
): Promise<boolean> {
  const lane = await lockLane(db, endpoint_id);
  if (!lane) throw notFound("delivery");
  const [row] = await cancel(db, [lane], [id], now);
  if (row)
    audit(db, {
      action: "delivery.cancelled",
      account: row.account,
      target_id: id,
      modules: [row.module],
      changes: details({ endpoint_id, event_id: row.event_id }),
    });
  else auditNothing(db);
  return row !== undefined;
}

/** Returns the deliveries that were pending. */
export async function cancelEvent(db: Db, event: EventRef, now: number): Promise<DeliveryRef[]> {
  const pending = await withdrawEvent(db, event, now);
  audit(db, eventEntry("event.cancelled", event, pending));
  return pending;
}

export function eventEntry(
  action: AuditAction,
  { id, account, module }: EventRef,
  cancelled: DeliveryRef[],
): Entry {
  return {
    action,
    account,
    target_id: id,
    modules: [module],
    changes: details({ cancelled: cancelled.length }),
  };
}

/** What cancelling and erasing have in common. Returns the deliveries that were pending. */
export async function withdrawEvent(db: Db, event: EventRef, now: number): Promise<DeliveryRef[]> {
  if (!(await lockAccount(db, event.account))) throw notFound("event");
  // All the account's lanes, since a resend or a replay could be queueing the event in any of them.
  const lanes = await lockAccountLanes(db, event.account);
  const existing = new Set(endpointIds(lanes));
  const pending = (await pendingOfEvent(db, event.id)).filter((row) => existing.has(row.endpoint_id));
  await markEventCancelled(db, event.id, now);
  await cancel(db, lanes, idsOf(pending), now);
  return pending;
}

/** `lanes` are locked, and include those of the deliveries. Returns the deliveries that were pending. */
async function cancel(db: Db, lanes: LockedLane[], ids: string[], now: number): Promise<QueueRow[]> {
  const [rows, replayed] = await Promise.all([takeFromQueue(db, ids), readReplayed(db, ids)]);
  const finished = rows.map((row) => finishedRow(row, "failed", "cancelled", now));
  await db.insertAll("deliveries", finished);
  await countReplayed(db, replayed, finished);
  // It may have been the head of an ordered line, whose next delivery is then due.
  await reviseLanes(db, distinct(endpointIds(rows)), { due_at: dueBy(now) });

  const byEndpoint = indexBy(lanes, (lane) => lane.endpoint_id);
  const questions = rows.flatMap(({ id, endpoint_id, attempts }) => {
    const lane = byEndpoint.get(endpoint_id);
    if (!lane || lane.owner === null) return [];
    // Nobody knows what a poll has handed out.
    const on_the_wire = lane.owner === POLLED ? true : null;
    return {
      delivery_id: id,
      endpoint_id,
      attempts,
      node: lane.owner,
      version: lane.version + 1,
      on_the_wire,
    };
  });
  await db.insertAll("cancellations", questions);
  return rows;
}
