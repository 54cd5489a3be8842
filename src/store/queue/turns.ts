// A lane's queue is read by epoch, turn and due time, and stops at the first row that is not due.
// In an ordinary lane the rows share one turn. In an ordered lane each has its own, so the head holds the rest.

import type { Db, Queued } from "../db.ts";
import { endpointIds, type LockedLane } from "./lanes.ts";

export function markUnordered(db: Db, endpointId: string): Promise<void> {
  return db.insertAll("unordered_lanes", [{ endpoint_id: endpointId }], "on conflict do nothing");
}

export async function unmarkUnordered(db: Db, endpointId: string): Promise<void> {
  await db.sql.deleteFrom("unordered_lanes").where("endpoint_id", "=", endpointId).execute();
}

export async function unorderedLanes(db: Db): Promise<string[]> {
  return endpointIds(await db.sql.selectFrom("unordered_lanes").select("endpoint_id").execute());
}

/** Gives up to `limit` rows with earlier turns the lane's present one. Returns how many that was. */
export async function mergeTurns(db: Db, { endpoint_id, epoch, turn }: LockedLane, limit: number) {
  db.keepToIndexes();
  const earlier = db.sql
    .selectFrom("queue")
    .select("id")
    .where("endpoint_id", "=", endpoint_id)
    .where("epoch", "=", epoch)
    .where("turn", "<", turn)
    .orderBy("turn")
    .orderBy("due_at")
    .limit(limit);
  const merged = db.sql.updateTable("queue").set({ turn }).where("id", "in", earlier).returning("id");
  return (await merged.execute()).length;
}

/** The delivery that is first in line. */
export async function headOfLine(db: Db, endpointId: string): Promise<Queued | undefined> {
  const [head] = await db.readWindows([{ endpoint_id: endpointId, limit: 1 }]);
  return head;
}
