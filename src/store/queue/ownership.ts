import { sql } from "kysely";
import { LIMITS } from "../../rules/limits.ts";
import { isLanePaused } from "../config/pauses.ts";
import { type Db, wakeupOf } from "../db.ts";
import type { LaneRow } from "../tables.ts";
import { endpointIds, lockLanesWhere, NEVER } from "./lanes.ts";

export type OwnedLane = Pick<LaneRow, "endpoint_id" | "account">;

/** A claim chooses among this many of the lanes due longest. No one account can have them all. */
const CANDIDATES = 2 * LIMITS.endpointsPerAccount;

/** Takes up to `limit` lanes that have no owner and are due by `horizon`. Accounts take turns. */
export function claimLanes(db: Db, node: string, horizon: number, limit: number): Promise<OwnedLane[]> {
  const due = db.sql
    .selectFrom("lanes")
    .select(["endpoint_id", "account", "due_at"])
    .where("owner", "is", null)
    .where("due_at", "<=", horizon)
    // The owner is named so that PostgreSQL sees that the index has this order.
    .orderBy("owner")
    .orderBy("due_at")
    .limit(CANDIDATES);
  const fairShare = db.sql
    .selectFrom(due.as("due"))
    .select("endpoint_id")
    .orderBy(sql`row_number() over (partition by account order by due_at)`)
    .limit(limit);
  const free = db.sql.selectFrom("lanes").select("endpoint_id").where("endpoint_id", "in", fairShare);
  return db.sql
    .updateTable("lanes")
    .set({ owner: node })
    .where("endpoint_id", "in", db.lock(free, "lanes", "no key update", { skipLocked: true }))
    .where("owner", "is", null)
    .where("due_at", "is not", null)
    .returning(["endpoint_id", "account"])
    .execute();
}

export function ownedLanes(db: Db, node: string): Promise<(OwnedLane & Pick<LaneRow, "version">)[]> {
  return db.sql
    .selectFrom("lanes")
    .select(["endpoint_id", "account", "version"])
    .where("owner", "=", node)
    .where("due_at", "is not", null)
    .execute();
}

/** The version of each of the lanes that the node owns. */
export async function ownedVersions(db: Db, node: string, ids: string[]): Promise<Map<string, number>> {
  const owned = db.sql.selectFrom("lanes").select(["endpoint_id", "version"]).where("owner", "=", node);
  const lanes = await owned.where(db.oneOf("endpoint_id", ids)).execute();
  return new Map(lanes.map((lane) => [lane.endpoint_id, lane.version]));
}

/**
 * Gives up those of the lanes that have nothing due by `horizon`. Returns the ones that the node still owns. `idle` has the
 * version at which the node saw each at rest. It may have begun attempts since, which keep their lane by being due,
 * unless a pause or a cancel has come in between. So a lane that has been revised is kept too.
 */
export async function releaseLanes(
  db: Db,
  node: string,
  idle: Map<string, number>,
  horizon: number,
): Promise<string[]> {
  const mine = db.sql.selectFrom("lanes").select(["endpoint_id", "version"]).where("owner", "=", node);
  const asked = mine.where(db.oneOf("endpoint_id", [...idle.keys()]));
  const locked = await db.lock(asked, "lanes", "update", { skipLocked: true }).execute();
  const unrevised = locked.filter((lane) => lane.version === idle.get(lane.endpoint_id));

  // A later statement than the lock, or it would miss a publish that committed while the lock was taken.
  const nextDue = sql<number | null>`${db.sql
    .selectFrom("queue")
    .select(
      sql`case when queue.epoch < lanes.epoch then 0 when ${isLanePaused(db)} then ${sql.lit(NEVER)}
        when attempts = 0 then 0 else queue.due_at end`.as("due_at"),
    )
    .where("queue.endpoint_id", "=", sql.ref<string>("lanes.endpoint_id"))
    .orderBy("queue.epoch")
    .orderBy("queue.turn")
    .orderBy("queue.due_at")
    .limit(1)}`;
  await db.sql
    .updateTable("lanes")
    .set({ owner: null, due_at: nextDue })
    .where(db.oneOf("endpoint_id", endpointIds(unrevised)))
    .where(sql<boolean>`coalesce(${nextDue} > ${horizon}, true)`)
    .execute();
  return endpointIds(await asked.execute());
}

/** Passes lanes, whatever is due in them, to another node; or with null, to whichever claims them. */
export async function passLanes(db: Db, node: string, ids: string[], to: string | null): Promise<void> {
  const lanes = await lockLanesWhere(db, sql`${db.oneOf("endpoint_id", ids)} and owner = ${node}`);
  await db.sql
    .updateTable("lanes")
    .set({ owner: to, due_at: 0 })
    .where(db.oneOf("endpoint_id", endpointIds(lanes)))
    .execute();
  for (const lane of lanes) db.wakeups.push(wakeupOf({ ...lane, owner: to }));
}
