import { type Expression, type SqlBool, sql } from "kysely";
import { firstIdAt } from "../../rules/ids.ts";
import { idsOf } from "../../runtime/collections.ts";
import type { Db } from "../db.ts";
import { SPANS } from "../stats/spans.ts";
import { inAccount } from "../view.ts";
import { deleteEvents, hasPendingDelivery } from "./events.ts";

/** Small enough that a publish behind it waits only a few milliseconds. */
export const PURGE_BATCH = 500;

/** Deletes one batch of deliveries created before the cutoff. True if there may be more. */
export async function purgeDeliveries(db: Db, cutoff: number): Promise<boolean> {
  return (await deleteDeliveries(db, "deliveries", sql`id < ${firstIdAt("dlv", cutoff)}`)) === PURGE_BATCH;
}

/**
 * Deletes one batch of the events created before the cutoff, starting past the id `after`. Returns
 * where to go on, if there may be more: events with a pending delivery stay, and must be stepped over.
 */
export async function purgeEvents(db: Db, cutoff: number, after: string): Promise<string | undefined> {
  const expired = await db.sql
    .selectFrom("events")
    .select("id")
    .where("id", ">", after)
    .where("id", "<", firstIdAt("evt", cutoff))
    .orderBy("id")
    .limit(PURGE_BATCH)
    .execute();
  if (expired.length === 0) return undefined;
  await deleteEvents(db, (eb) => eb.and([db.oneOf("id", idsOf(expired)), eb.not(hasPendingDelivery(eb))]));
  return expired[PURGE_BATCH - 1]?.id;
}

/** Deletes one batch of the rejected events that are past retention. True if there may be more. */
export function purgeRejectedEvents(db: Db, cutoff: number): Promise<boolean> {
  return deleteBatch(db, "rejected_events", sql`rejected_at < ${cutoff}`);
}

/** Deletes one batch of the calls whose keys have expired. True if there may be more. */
export function purgeKeyedCalls(db: Db, now: number): Promise<boolean> {
  return deleteBatch(db, "keyed_calls", sql`expires_at <= ${now}`);
}

/** True if there may be more. */
export async function deleteBatch(
  db: Db,
  table: "rejected_events" | "keyed_calls",
  which: Expression<SqlBool>,
): Promise<boolean> {
  const batch = db.sql.selectFrom(table).select("id").where(which).limit(PURGE_BATCH);
  // Asked again of each row, since a call's id can be used anew between the two looks.
  const deleted = await db.sql
    .deleteFrom(table)
    .where("id", "in", batch)
    .where(which)
    .returning("id")
    .execute();
  return deleted.length === PURGE_BATCH;
}

/** Erases one batch of what a deleted endpoint left behind. True if there may be more. */
export async function eraseDeletedEndpoints(db: Db, account: string | null = null): Promise<boolean> {
  const endpoint = await db.sql
    .selectFrom("deleted_endpoints")
    .selectAll()
    .where(inAccount({ account }))
    .limit(1)
    .executeTakeFirst();
  if (!endpoint) return false;
  const left = sql<boolean>`endpoint_id = ${endpoint.id}`;
  const erased =
    (await deleteDeliveries(db, "queue", left)) || (await deleteDeliveries(db, "deliveries", left));
  if (erased > 0) return true;
  await db.sql
    .deleteFrom("rollups")
    .where(
      "span",
      "in",
      SPANS.map((span) => span.stepMs),
    )
    .where("account", "=", endpoint.account)
    .where(left)
    .execute();
  await db.sql.deleteFrom("deleted_endpoints").where("id", "=", endpoint.id).execute();
  return true;
}

async function deleteDeliveries(
  db: Db,
  table: "queue" | "deliveries",
  which: Expression<SqlBool>,
): Promise<number> {
  const batch = await db.sql
    .selectFrom(table)
    .select("id")
    .where(which)
    .orderBy("id")
    .limit(PURGE_BATCH)
    .execute();
  const ids = idsOf(batch);
  if (ids.length === 0) return 0;
  await db.sql.deleteFrom(table).where(db.oneOf("id", ids)).execute();
  await db.sql.deleteFrom("attempts").where(db.oneOf("delivery_id", ids)).execute();
  return ids.length;
}
