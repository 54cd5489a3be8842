// Deleting is cut into slices, because on SQLite a publish may be waiting behind each. A slice is measured
// in rows, where large data counts as several.

import { type Expression, type SqlBool, sql } from "kysely";
import { firstIdAt } from "../../rules/ids.ts";
import { BYTES_PER_ROW } from "../../rules/work.ts";
import { fitting, idsOf } from "../../runtime/collections.ts";
import type { Db } from "../db.ts";
import { SPANS } from "../stats/spans.ts";
import { inAccount } from "../view.ts";
import { deleteEvents, hasPendingDelivery } from "./events.ts";
import { purgeMarks } from "./marks-upkeep.ts";

/** Small enough that a publish behind it waits only a few milliseconds. */
export const SLICE_ROWS = 250;

const DATA_ROWS = sql<number>`1 + octet_length(data) / ${sql.lit(BYTES_PER_ROW)}`.as("size");
const DELIVERY_ROWS = sql<number>`1 + attempts`.as("size");

/** Where a purge goes on from. Undefined once it has reached the cutoff. */
export type PurgePlace = string | undefined;

/** Deletes a slice of the events created before the cutoff. Those with a pending delivery are stepped over. */
export async function purgeEvents(db: Db, cutoff: number, after: string, rows: number): Promise<PurgePlace> {
  const expired = db.sql
    .selectFrom("events")
    .select(["id", DATA_ROWS])
    .where("id", ">", after)
    .where("id", "<", firstIdAt("evt", cutoff))
    .orderBy("id")
    .limit(rows);
  const ids = idsOf(
    fitting(await db.lock(expired, "events", "update", { skipLocked: true }).execute(), rows),
  );
  if (ids.length > 0)
    await deleteEvents(db, (eb) => eb.and([db.oneOf("id", ids), eb.not(hasPendingDelivery(eb))]));
  return ids.at(-1);
}

/** Deletes a slice of the finished deliveries created before the cutoff. */
export function purgeDeliveries(db: Db, cutoff: number, after: string, rows: number): Promise<PurgePlace> {
  const expired = db.sql
    .selectFrom("deliveries")
    .select(["id", DELIVERY_ROWS])
    .where("id", ">", after)
    .where("id", "<", firstIdAt("dlv", cutoff))
    .orderBy("id")
    .limit(rows);
  const locked = db.lock(expired, "deliveries", "update", { skipLocked: true });
  return locked.execute().then((found) => deleteDeliveries(db, "deliveries", fitting(found, rows)).at(-1));
}

function deleteDeliveries(db: Db, table: "queue" | "deliveries", rows: { id: string }[]): string[] {
  const ids = idsOf(rows);
  if (ids.length === 0) return ids;
  db.send(db.sql.deleteFrom(table).where(db.oneOf("id", ids)));
  db.send(db.sql.deleteFrom("attempts").where(db.oneOf("delivery_id", ids)));
  return ids;
}

/** Deletes a slice of each of the small tables whose rows expire. True if there may be more. */
export async function purgeRecords(db: Db, cutoff: number, now: number): Promise<boolean> {
  const more = [
    await deleteSlice(db, "sign_ins", sql`expires_at <= ${now}`),
    await deleteSlice(db, "keyed_calls", sql`expires_at <= ${now}`),
    await deleteSlice(db, "replays", sql`state in ('done', 'cancelled') and updated_at < ${cutoff}`),
    await deleteDataSlice(db, "rejected_events", sql`rejected_at < ${cutoff}`),
    await purgeMarks(db, cutoff),
  ];
  for (const { stepMs, rangeMs } of SPANS) {
    const before = Math.max(cutoff, now - rangeMs) - stepMs;
    more.push(await deleteSlice(db, "rollups", sql`span = ${stepMs} and at <= ${before}`));
  }
  return more.includes(true);
}

/** Erases a slice of what deleted endpoints left behind. True if there may be more. */
export async function eraseDeletedEndpoints(db: Db, account: string | null = null): Promise<boolean> {
  const deleted = db.sql.selectFrom("deleted_endpoints").selectAll().where(inAccount({ account }));
  const endpoints = await deleted.orderBy("id").limit(20).execute();
  if (endpoints.length === 0) return false;

  const left = db.oneOf("endpoint_id", idsOf(endpoints));
  for (const table of ["queue", "deliveries"] as const) {
    const found = await db.sql
      .selectFrom(table)
      .select(["id", DELIVERY_ROWS])
      .where(left)
      .limit(SLICE_ROWS)
      .execute();
    if (deleteDeliveries(db, table, fitting(found, 2 * SLICE_ROWS)).length > 0) return true;
  }
  const accounts = endpoints.map((endpoint) => endpoint.account);
  if (await deleteSlice(db, "rollups", sql`${rollupsOf(db, accounts)} and ${left}`)) return true;
  db.send(db.sql.deleteFrom("deleted_endpoints").where(db.oneOf("id", idsOf(endpoints))));
  return true;
}

/** The primary key of each table that is deleted from by `deleteSlice`. */
const KEYS = {
  sign_ins: "hash",
  key_secrets: "hash",
  leaked_secrets: "hash",
  api_keys: "id",
  members: "account, id",
  keyed_calls: "id",
  replays: "id",
  mail: "id",
  outbox_keys: "id",
  rollups: "span, account, at, endpoint_id, module",
};

type DataTable = "events" | "rejected_events" | "outbox";

export type AccountTable = keyof typeof KEYS | DataTable;

/** Deletes a slice of an account's rows. True if there may be more. */
export function eraseSlice(db: Db, table: AccountTable, account: string): Promise<boolean> {
  if (table === "events" || table === "rejected_events" || table === "outbox")
    return deleteDataSlice(db, table, inAccount({ account }));
  return deleteSlice(db, table, table === "rollups" ? rollupsOf(db, [account]) : inAccount({ account }));
}

/** The spans are named because the primary key begins with them. */
function rollupsOf(db: Db, accounts: string[]): Expression<SqlBool> {
  return sql`span in (${sql.join(SPANS.map((span) => sql.lit(span.stepMs)))}) and ${db.oneOf("account", accounts)}`;
}

async function deleteSlice(db: Db, table: keyof typeof KEYS, which: Expression<SqlBool>): Promise<boolean> {
  const key = sql.raw(KEYS[table]);
  const slice = sql`select ${key} from ${db.sql.selectFrom(table).selectAll().where(which).limit(SLICE_ROWS)} as slice`;
  const deleted = await db.sql
    .deleteFrom(table)
    .where(sql<SqlBool>`(${key}) in (${slice})`)
    // Asked again of each row, since a keyed call's id can be used anew between the two looks.
    .where(sql<SqlBool>`(${which}) is true`)
    .returning(sql`1`.as("one"))
    .execute();
  return deleted.length === SLICE_ROWS;
}

async function deleteDataSlice(db: Db, table: DataTable, which: Expression<SqlBool>): Promise<boolean> {
  const found = await db.sql
    .selectFrom(table)
    .select(["id", DATA_ROWS])
    .where(which)
    .limit(SLICE_ROWS)
    .execute();
  const ids = idsOf(fitting(found, SLICE_ROWS));
  if (table === "events") await deleteEvents(db, () => db.oneOf("id", ids));
  else db.send(db.sql.deleteFrom(table).where(db.oneOf("id", ids)));
  return found.length === SLICE_ROWS || ids.length < found.length;
}
