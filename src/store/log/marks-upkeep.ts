// Adds marks to the history from before there were any, and deletes those that no row needs any more.

import { type Expression, type SqlBool, sql } from "kysely";
import { firstIdAt } from "../../rules/ids.ts";
import type { Db } from "../db.ts";
import { inAccount } from "../view.ts";
import {
  isUnresolved,
  type MarkColumns,
  type MarkedTable,
  marksOf,
  unmarkedName,
  unresolvedMarksOf,
} from "./marks-schema.ts";

/** Small enough that a publish behind it waits only a few milliseconds. */
const BATCH = 500;

const KEY = ["account", "endpoint_id", "kind", "prefix", "writer"] as const;

const ID_PREFIXES = { events: "evt", deliveries: "dlv" } as const;

/** Marks one batch of the rows that are older than the triggers, newest first. True if there may be more. */
export async function markHistory(db: Db): Promise<boolean> {
  const [unmarked] = await lockUnmarked(db);
  if (!unmarked) return false;
  db.keepToIndexes();
  const table = unmarked.name === unmarkedName("events") ? "events" : "deliveries";
  const rest = db.sql.selectFrom(table).where("id", "<", unmarked.value);
  const last = await rest
    .select("id")
    .orderBy("id", "desc")
    .limit(1)
    .offset(BATCH - 1)
    .executeTakeFirst();
  const batch = rest.where("id", ">=", last?.id ?? "");

  const add = (mark: MarkColumns, rows: typeof batch) =>
    db.sql
      .insertInto("log_marks")
      .columns(KEY)
      .expression(rows.select([...mark, "0"].map((column, n) => sql.raw(column).as(`c${n}`))).distinct())
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  for (const mark of marksOf(table, table)) await add(mark, batch);
  if (table === "deliveries") {
    const unresolved = batch.where(sql.raw<SqlBool>(isUnresolved(table)));
    for (const mark of unresolvedMarksOf(table)) await add(mark, unresolved);
  }

  if (last)
    await db.sql.updateTable("meta").set({ value: last.id }).where("name", "=", unmarked.name).execute();
  else await db.sql.deleteFrom("meta").where("name", "=", unmarked.name).execute();
  return true;
}

/** Deletes one batch of the marks that end before the cutoff and before the oldest row. True if there may be more. */
export async function purgeMarks(db: Db, cutoff: number): Promise<boolean> {
  const more = await Promise.all([
    purgeMarksOf(db, "events", cutoff),
    purgeMarksOf(db, "deliveries", cutoff),
  ]);
  return more.includes(true);
}

async function purgeMarksOf(db: Db, table: MarkedTable, cutoff: number): Promise<boolean> {
  // A row can outlast the cutoff: an event does while a delivery of it is pending, and is still listed.
  const expiry = firstIdAt(ID_PREFIXES[table], cutoff);
  const oldest = await db.sql.selectFrom(table).select("id").orderBy("id").limit(1).executeTakeFirst();
  const bound = oldest && oldest.id < expiry ? oldest.id : expiry;
  const end = sql`prefix || '~'`;
  return deleteMarks(db, sql`${end} > ${ID_PREFIXES[table]} and ${end} < ${bound}`, end);
}

/** Deletes one batch of an account's marks, once its events and deliveries are gone. True if there may be more. */
export async function eraseMarks(db: Db, account: string): Promise<boolean> {
  // A batch of `markHistory` may have read the account's rows before they went, and be about to mark them.
  await lockUnmarked(db);
  return deleteMarks(db, inAccount({ account }), sql`endpoint_id`);
}

/** `order` is that of the index which finds the marks. Without it, PostgreSQL may look through the table for them. */
async function deleteMarks(db: Db, which: Expression<SqlBool>, order: Expression<unknown>): Promise<boolean> {
  const batch = db.sql.selectFrom("log_marks").select(KEY).where(which).orderBy(order).limit(BATCH);
  const deleted = await db.sql
    .deleteFrom("log_marks")
    .where(sql<SqlBool>`(${sql.raw(KEY.join())}) in ${batch}`)
    .returning("writer")
    .execute();
  return deleted.length === BATCH;
}

function lockUnmarked(db: Db) {
  const names = [unmarkedName("events"), unmarkedName("deliveries")];
  const unmarked = db.sql.selectFrom("meta").selectAll().where("name", "in", names).orderBy("name");
  return db.lock(unmarked, "meta", "update").execute();
}
