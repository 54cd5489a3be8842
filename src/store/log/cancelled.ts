// What cancelling and erasing change in the log, which is otherwise only appended to.

import { sql } from "kysely";
import { ERASED } from "../../rules/erased.ts";
import { idsOf, indexBy } from "../../runtime/collections.ts";
import type { Db } from "../db.ts";
import type { Tables } from "../tables.ts";

/** Those of the events that have been cancelled or erased, by id. */
export async function readCancelledEvents(
  db: Db,
  eventIds: string[],
): Promise<Map<string, Tables["cancelled_events"]>> {
  const rows = await db.sql
    .selectFrom("cancelled_events")
    .selectAll()
    .where(db.oneOf("id", eventIds))
    .execute();
  return indexBy(rows, (row) => row.id);
}

/** The events, each with when it was cancelled and erased. */
export async function withCancellation<Event extends { id: string }>(db: Db, events: Event[]) {
  const cancelled = await readCancelledEvents(db, idsOf(events));
  return events.map((event) => ({
    cancelled_at: null,
    erased_at: null,
    ...cancelled.get(event.id),
    ...event,
  }));
}

/** Its failures leave the Failed view too, since nothing is left to do about them. */
export async function markEventCancelled(db: Db, id: string, now: number): Promise<void> {
  await db.insertAll(
    "cancelled_events",
    [{ id, cancelled_at: now, erased_at: null }],
    "on conflict do nothing",
  );
  db.send(
    db.sql
      .updateTable("deliveries")
      .set({ resent: true })
      .where("event_id", "=", id)
      .where(sql<boolean>`(status = 'failed' and not resent) is true`),
  );
}

/** The event must be marked as cancelled. False if it was erased before. */
export async function eraseData(db: Db, id: string, now: number): Promise<boolean> {
  db.send(db.sql.updateTable("events").set({ data: ERASED }).where("id", "=", id));
  const mark = db.sql.updateTable("cancelled_events").set({ erased_at: now }).where("id", "=", id);
  return (await mark.where("erased_at", "is", null).returning("id").execute()).length > 0;
}

/** The next finished deliveries of an event that had attempts. `size` is how many. */
export function attemptedDeliveries(db: Db, eventId: string, after: string, limit: number) {
  return (
    db.sql
      .selectFrom("deliveries")
      .select(["id", "attempts as size"])
      .where("event_id", "=", eventId)
      .where(sql<boolean>`(id > ${after} and attempts > 0) is true`)
      // Not the bare column, or PostgreSQL might go through all deliveries in the order of their ids.
      .orderBy(sql`id || ''`)
      .limit(limit)
      .execute()
  );
}

export function eraseResponseBodies(db: Db, deliveryIds: string[]): void {
  const attempts = db.sql.updateTable("attempts").where(db.oneOf("delivery_id", deliveryIds));
  db.send(attempts.set({ response_body: null, response_truncated: false }));
}

/** Those of the deliveries that were cancelled, each with when its event was erased. */
export function readCancelledDeliveries(db: Db, ids: string[]) {
  return db.sql
    .selectFrom("deliveries")
    .leftJoin("cancelled_events", "cancelled_events.id", "event_id")
    .select(["deliveries.id", "attempts", "account", "endpoint_id", "module", "erased_at"])
    .where(db.oneOf("deliveries.id", ids))
    .where("closure", "=", "cancelled")
    .execute();
}

export function countOneMoreAttempt(db: Db, deliveryIds: string[]): void {
  db.send(
    db.sql.updateTable("deliveries").set({ attempts: sql`attempts + 1` }).where(db.oneOf("id", deliveryIds)),
  );
}
