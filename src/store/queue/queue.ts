import type { Db } from "../db.ts";
import type { QueueRow } from "../tables.ts";

export function takeFromQueue(db: Db, ids: string[]): Promise<QueueRow[]> {
  return db.sql.deleteFrom("queue").where(db.oneOf("id", ids)).returningAll().execute();
}

export function setDueTime(db: Db, ids: string[], time: number): void {
  db.send(db.sql.updateTable("queue").set({ due_at: time }).where(db.oneOf("id", ids)));
}

/**
 * Marks the latest finished delivery of each event to the endpoint as resent, and returns those. An event
 * that is pending there has none, since every delivery before a pending one is marked already.
 */
export function markResent(db: Db, endpointId: string, eventIds: string[]) {
  return db.sql
    .updateTable("deliveries")
    .set({ resent: true })
    .where(db.oneOf("event_id", eventIds))
    .where("endpoint_id", "=", endpointId)
    .where("resent", "=", false)
    .returning(["event_id", "event_type", "module", "size", "retry_number"])
    .execute();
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
