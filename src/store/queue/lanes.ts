// Every transaction that touches a queue first locks its lanes, in id order, in a statement of its own.
// Publishing and settling take `key share`, and so run side by side. Whatever must exclude them
// (a change of settings, a resend, a release, a takeover) takes `update`.

import { type Expression, type SqlBool, sql, type UpdateObject } from "kysely";
import { UNCOLLECTED_MS } from "../../rules/polling.ts";
import { indexBy } from "../../runtime/collections.ts";
import { type Db, wakeupOf } from "../db.ts";
import type { LaneRow, Tables } from "../tables.ts";

/** A lane's row without its filter, which can be long. */
export type LockedLane = Omit<LaneRow, "filter">;

type LaneChanges = UpdateObject<Tables, "lanes">;

/** The owner of every poll endpoint's lane. It is no node's id, and no node claims a lane that has an owner. */
export const POLLED = "";

/** The due time of a lane that needs no look until something brings it forward, as the end of a pause does. */
export const NEVER = Number.MAX_SAFE_INTEGER;

export const LANE_COLUMNS = [
  "lanes.endpoint_id",
  "lanes.account",
  "enabled",
  "epoch",
  "version",
  "lanes.ordered",
  "turn",
  "owner",
  "due_at",
] as const;

export function endpointIds(rows: { endpoint_id: string }[]): string[] {
  return rows.map((row) => row.endpoint_id);
}

/** Locks the lanes against everyone, until the transaction ends. */
export function lockLanesWhere(db: Db, which: Expression<SqlBool>): Promise<LockedLane[]> {
  const lanes = db.sql.selectFrom("lanes").select(LANE_COLUMNS).where(which).orderBy("endpoint_id");
  return db.lock(lanes, "lanes", "update").execute();
}

export function lockLanes(db: Db, ids: string[]): Promise<LockedLane[]> {
  return lockLanesWhere(db, db.oneOf("endpoint_id", ids));
}

export async function lockLane(db: Db, endpointId: string): Promise<LockedLane | undefined> {
  const [lane] = await lockLanes(db, [endpointId]);
  return lane;
}

/** Keeps a lane from being deleted, and holds up no publish or settle. */
export function holdLane(db: Db, endpointId: string): Promise<LockedLane | undefined> {
  const lane = db.sql.selectFrom("lanes").select(LANE_COLUMNS).where("endpoint_id", "=", endpointId);
  return db.lock(lane, "lanes", "key share").executeTakeFirst();
}

/** For a settle: those of the lanes that the node owns, and whether each one's endpoint is failing. */
export async function lockOwnedLanes(db: Db, node: string, ids: string[]) {
  const owned = db.sql
    .selectFrom("lanes")
    .innerJoin("endpoints", "endpoints.id", "lanes.endpoint_id")
    .select(["endpoint_id", "version", "failing_since"])
    .where(db.oneOf("endpoint_id", ids))
    .where("owner", "=", node)
    .orderBy("endpoint_id");
  return indexBy(await db.lock(owned, "lanes", "key share").execute(), (lane) => lane.endpoint_id);
}

/** Makes the owners of locked lanes reload their settings before the next attempt. */
export async function reviseLanes(db: Db, ids: string[], changes: LaneChanges = {}) {
  if (ids.length === 0) return;
  const revised = await db.sql
    .updateTable("lanes")
    .set((eb) => ({ ...changes, version: eb("version", "+", 1) }))
    .where(db.oneOf("endpoint_id", ids))
    .returning(["endpoint_id", "account", "version", "owner", "due_at"])
    .execute();
  for (const lane of revised) if (lane.due_at !== null) db.wakeups.push(wakeupOf(lane));
}

/** The account must be locked, so that it gets no further lane. */
export function lockAccountLanes(db: Db, account: string): Promise<LockedLane[]> {
  const endpoints = db.sql.selectFrom("endpoints").select("id").where("account", "=", account);
  return lockLanesWhere(db, sql`endpoint_id in ${endpoints}`);
}

/** Locks and revises every lane of a locked account. */
export async function reviseAccountLanes(db: Db, account: string, changes?: LaneChanges): Promise<void> {
  await reviseLanes(db, endpointIds(await lockAccountLanes(db, account)), changes);
}

/** The due time of a lane that is to be looked at by `time`, if it has anything queued. */
export function dueBy(time: number) {
  return sql<number | null>`case when due_at > ${time} then ${time} else due_at end`;
}

/**
 * Marks lanes as having something due now, and gives those without an owner to `claimant`. An ordered lane
 * gives out `turns` more. Its row stays locked, so turns become visible in order.
 */
export async function openLanes(
  db: Db,
  ids: string[],
  now: number,
  turns = 0,
  claimant: string | null = null,
) {
  const inOrder = db.sql
    .selectFrom("lanes")
    .select("endpoint_id")
    .where(db.oneOf("endpoint_id", ids))
    .orderBy("endpoint_id");
  const opened = await db.sql
    .updateTable("lanes")
    .set({
      owner: sql`coalesce(owner, ${claimant})`,
      due_at: sql`case when owner = ${POLLED} then ${dueBy(now + UNCOLLECTED_MS)} else coalesce(${dueBy(now)}, ${now}) end`,
      turn: sql`case when ordered then turn + ${turns} else turn end`,
    })
    .where("endpoint_id", "in", db.lock(inOrder, "lanes", "no key update"))
    .returning(["endpoint_id", "owner", "turn"])
    .execute();
  return indexBy(opened, (lane) => lane.endpoint_id);
}
