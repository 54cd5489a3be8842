import type { Db } from "../db.ts";
import type { QueueRow } from "../tables.ts";

const RESENT_COLUMNS = ["event_id", "event_type", "module", "size", "retry_number"] as const;

/** What a resend takes over from the delivery before it. */
export type Resent = Pick<QueueRow, (typeof RESENT_COLUMNS)[number]>;

export function takeFromQueue(db: Db, ids: string[]): Promise<QueueRow[]> {
  return db.sql.deleteFrom("queue").where(db.oneOf("id", ids)).returningAll().execute();
}

export function pendingOfEvent(db: Db, eventId: string) {
  return db.sql.selectFrom("queue").select(["id", "endpoint_id"]).where("event_id", "=", eventId).execute();
}

export function setDueTime(db: Db, ids: string[], time: number): void {
  db.send(db.sql.updateTable("queue").set({ due_at: time }).where(db.oneOf("id", ids)));
}

/**
 * Marks the latest finished delivery of each event to the endpoint as resent, and returns those. An event
 * that is pending there has none, since every delivery before a pending one is marked already. So is one
 * that was cancelled.
 */
export function markResent(db: Db, endpointId: string, eventIds: string[]) {
  return db.sql
    .updateTable("deliveries")
    .set({ resent: true })
    .where(db.oneOf("event_id", eventIds))
    .where("endpoint_id", "=", endpointId)
    .where("resent", "=", false)
    .returning(RESENT_COLUMNS)
    .execute();
}

/** The latest finished delivery of an event to the endpoint, marked or not. Undefined if one is pending. */
export function latestUnlessPending(db: Db, endpointId: string, eventId: string) {
  const among = (table: "queue" | "deliveries") =>
    db.sql
      .selectFrom(table)
      .select(RESENT_COLUMNS)
      .where("event_id", "=", eventId)
      .where("endpoint_id", "=", endpointId);
  return among("deliveries")
    .where((eb) => eb.not(eb.exists(among("queue"))))
    .orderBy("retry_number", "desc")
    .limit(1)
    .executeTakeFirst();
}

/** Whether anything is left from before the endpoint was last disabled: on the wire, or still to be closed. */
export async function hasEarlierEpoch(db: Db, endpointId: string, epoch: number): Promise<boolean> {
  const earlier = db.sql
    .selectFrom("queue")
    .select("id")
    .where("endpoint_id", "=", endpointId)
    .where("epoch", "<", epoch);
  return (await earlier.orderBy("epoch").limit(1).executeTakeFirst()) !== undefined;
}
