// A lane's queue is read by epoch, turn and due time, and stops at the first row that is not due.
// In an ordinary lane the rows share one turn. In an ordered lane each has its own, so the head holds the rest.

import { sql } from "kysely";
import { groupBy } from "../../runtime/collections.ts";
import type { Db } from "../db.ts";
import type { LaneRow, QueueRow } from "../tables.ts";

/** Numbers new rows of ordered lanes. The lane's row stays locked, so turns become visible in order. */
export async function takeTurns(db: Db, rows: QueueRow[]): Promise<void> {
  const byLane = [...groupBy(rows, (row) => row.endpoint_id)].sort(([a], [b]) => (a < b ? -1 : 1));
  for (const [endpointId, own] of byLane) {
    const { turn: last } = await db.sql
      .updateTable("lanes")
      .set({ turn: sql`turn + ${own.length}` })
      .where("endpoint_id", "=", endpointId)
      .returning("turn")
      .executeTakeFirstOrThrow();
    for (const [index, row] of own.entries()) row.turn = last - own.length + index + 1;
  }
}

/** For a locked lane that stops being ordered: whatever waits for a retry goes to the back, and holds nothing. */
export async function endTurns(db: Db, lane: LaneRow, now: number): Promise<void> {
  const turn = lane.turn + 1;
  await db.sql
    .updateTable("lanes")
    .set({ turn, due_at: sql`case when due_at > ${now} then ${now} else due_at end` })
    .where("endpoint_id", "=", lane.endpoint_id)
    .execute();
  await db.sql
    .updateTable("queue")
    .set({ turn })
    .where("endpoint_id", "=", lane.endpoint_id)
    .where("due_at", ">", now)
    .execute();
}

/** The delivery that is first in line. */
export async function headOfLine(
  db: Db,
  endpointId: string,
): Promise<Pick<QueueRow, "id" | "module"> | undefined> {
  const [head] = await db.readWindows([{ endpoint_id: endpointId, limit: 1 }]);
  return head;
}
