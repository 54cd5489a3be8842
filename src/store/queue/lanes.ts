// Every transaction that touches a queue first locks its lanes, in id order, in a statement of its own.
// Publishing and settling take `key share`, and so run side by side. Whatever must exclude them
// (a change of settings, a resend, a release, a takeover) takes `update`.

import type { Expression, SqlBool, UpdateObject } from "kysely";
import { type Db, wakeupOf } from "../db.ts";
import type { LaneRow, Tables } from "../tables.ts";

/** Locks the lanes against everyone, until the transaction ends. */
export function lockLanes(db: Db, which: Expression<SqlBool>): Promise<LaneRow[]> {
  return db
    .lock(db.sql.selectFrom("lanes").selectAll().where(which).orderBy("endpoint_id"), "lanes", "update")
    .execute();
}

export async function lockLane(db: Db, endpointId: string): Promise<LaneRow | undefined> {
  const [lane] = await lockLanes(db, db.oneOf("endpoint_id", [endpointId]));
  return lane;
}

/** Makes the owners of locked lanes reload their settings before the next attempt. */
export async function reviseLanes(
  db: Db,
  lanes: Pick<LaneRow, "endpoint_id">[],
  changes: UpdateObject<Tables, "lanes"> = {},
): Promise<void> {
  if (lanes.length === 0) return;
  const revised = await db.sql
    .updateTable("lanes")
    .set((eb) => ({ ...changes, version: eb("version", "+", 1) }))
    .where(db.oneOf("endpoint_id", endpointIds(lanes)))
    .returningAll()
    .execute();
  for (const lane of revised) if (lane.due_at !== null) db.wakeups.push(wakeupOf(lane));
}

export function endpointIds(rows: { endpoint_id: string }[]): string[] {
  return rows.map((row) => row.endpoint_id);
}
