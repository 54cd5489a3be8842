// Statements that do the same for each of many rows that the caller has.

import { type Expression, type RawBuilder, sql } from "kysely";
import { distinct } from "../runtime/collections.ts";
import type { Db } from "./db.ts";

/**
 * Runs `search` for each of the rows, which it knows as `each_one`, and gives the newest `count` of all that it finds.
 * SQLite has no lateral join, so what it finds for a row comes as one text.
 */
export async function newestForAny(
  db: Db,
  rows: Record<string, string>[],
  search: Expression<unknown>,
  count: number,
) {
  if (rows.length === 0) return [];
  const lists = await sql<{ list: string | null }>`
    select (select string_agg(found, ' ') from ${search} as newest) as list
    from ${tableOfRows(db, rows)} as each_one`.execute(db.sql);
  const all = lists.rows.flatMap(({ list }) => list?.split(" ") ?? []);
  return distinct(all).sort().reverse().slice(0, count);
}

/** A subquery with a single parameter, since both databases limit their number. */
export function tableOfRows(db: Db, rows: Record<string, string>[]): RawBuilder<unknown> {
  const columns = Object.keys(rows[0] ?? {}).map((column) => sql.raw(`value ->> '${column}' as ${column}`));
  // Without a limit, a database may copy each column's expression to its uses, and parse the row again at each.
  return sql`(select ${sql.join(columns)} from ${db.elementsOf(rows)} limit ${sql.lit(rows.length)})`;
}
