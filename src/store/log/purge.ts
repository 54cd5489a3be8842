// Deletes what is past retention, a slice at a time.

import { sql } from "kysely";
import { firstIdAt } from "../../rules/ids.ts";
import { fitting, idsOf } from "../../runtime/collections.ts";
import type { Db } from "../db.ts";
import { purgeResults } from "../replays/results.ts";
import { SPANS } from "../stats/spans.ts";
import { deleteEvents, hasPendingDelivery } from "./events.ts";
import { purgeMarks } from "./marks-upkeep.ts";
import { DATA_ROWS, DELIVERY_ROWS, deleteDataSlice, deleteDeliveries, deleteSlice } from "./slices.ts";
import { deleteTags, orphanedTags } from "./tags.ts";

/** Where a purge goes on from. Undefined once it has reached the cutoff. */
export type PurgePlace = string | undefined;

/** Deletes a slice of the events created before the cutoff. Those with a pending delivery are stepped over. */
export async function purgeEvents(db: Db, cutoff: number, after: string, rows: number): Promise<PurgePlace> {
  db.keepToIndexes();
  const expired = db.sql
    .selectFrom("events")
    .select(["id", DATA_ROWS])
    .where("id", ">", after)
    .where("id", "<", firstIdAt("evt", cutoff))
    .orderBy("id")
    .limit(rows);
  const found = await db.lock(expired, "events", "update", { skipLocked: true }).execute();
  const slice = fitting(found, rows);
  const ids = idsOf(slice);
  if (ids.length > 0)
    await deleteEvents(db, (eb) => eb.and([db.oneOf("id", ids), eb.not(hasPendingDelivery(eb))]));
  return placeAfter(slice, found, rows);
}

/** Deletes a slice of the finished deliveries created before the cutoff. */
export async function purgeDeliveries(
  db: Db,
  cutoff: number,
  after: string,
  rows: number,
): Promise<PurgePlace> {
  db.keepToIndexes();
  const expired = db.sql
    .selectFrom("deliveries")
    .select(["id", DELIVERY_ROWS])
    .where("id", ">", after)
    .where("id", "<", firstIdAt("dlv", cutoff))
    .orderBy("id")
    .limit(rows);
  const found = await db.lock(expired, "deliveries", "update", { skipLocked: true }).execute();
  const slice = fitting(found, rows);
  deleteDeliveries(db, "deliveries", slice);
  return placeAfter(slice, found, rows);
}

/** Goes over a slice of the tags from before the cutoff, and deletes those that have no event. */
export async function purgeTags(db: Db, cutoff: number, after: string, rows: number): Promise<PurgePlace> {
  db.keepToIndexes();
  const expired = db.sql
    .selectFrom("event_tags")
    .select("id")
    .where("id", ">", after)
    .where("id", "<", firstIdAt("evt", cutoff));
  const found = await expired.orderBy("id").limit(rows).execute();
  if (found.length > 0) await deleteTags(db, await orphanedTags(db, idsOf(found)));
  return placeAfter(found, found, rows);
}

/**
 * A pass ends with its first slice that is not full. Under a steady load none is ever empty, and only
 * a new pass comes back to what this one stepped over.
 */
function placeAfter(slice: { id: string }[], found: unknown[], asked: number): PurgePlace {
  return found.length === asked || slice.length < found.length ? slice.at(-1)?.id : undefined;
}

/** Deletes a slice of each of the small tables whose rows expire. True if there may be more. */
export async function purgeRecords(db: Db, cutoff: number, now: number): Promise<boolean> {
  db.keepToIndexes();
  const more = [
    await deleteSlice(db, "sign_ins", sql`expires_at <= ${now}`),
    await deleteSlice(db, "keyed_calls", sql`expires_at <= ${now}`),
    await deleteSlice(db, "replays", sql`state in ('done', 'cancelled') and updated_at < ${cutoff}`),
    await deleteSlice(db, "endpoint_history", sql`at < ${cutoff}`),
    await purgeResults(db, cutoff),
    await deleteDataSlice(db, "rejected_events", sql`rejected_at < ${cutoff}`),
    await purgeMarks(db, cutoff),
  ];
  for (const { ms, keptMs } of SPANS) {
    const before = Math.max(cutoff, now - keptMs) - ms;
    more.push(await deleteSlice(db, "rollups", sql`span = ${ms} and at <= ${before}`));
  }
  return more.includes(true);
}

/** Deletes a slice of the audit log's entries from before the cutoff. True if there may be more. */
export function purgeAuditLog(db: Db, cutoff: number): Promise<boolean> {
  db.keepToIndexes();
  return deleteSlice(db, "audit_log", sql`id < ${firstIdAt("aud", cutoff)}`);
}
