// Deletes what belongs to an account or an endpoint that is gone, a slice at a time.

import { type Expression, type SqlBool, sql } from "kysely";
import { fitting, idsOf } from "../../runtime/collections.ts";
import type { Db } from "../db.ts";
import { SPANS } from "../stats/spans.ts";
import { inAccount } from "../view.ts";
import {
  type DataTable,
  DELIVERY_ROWS,
  deleteDataSlice,
  deleteDeliveries,
  deleteSlice,
  type KeyedTable,
  SLICE_ROWS,
} from "./slices.ts";

export type AccountTable = KeyedTable | DataTable;

/** Erases a slice of what deleted endpoints left behind. True if there may be more. */
export async function eraseDeletedEndpoints(db: Db, account: string | null = null): Promise<boolean> {
  const deleted = db.sql.selectFrom("deleted_endpoints").selectAll().where(inAccount({ account }));
  const endpoints = await deleted.orderBy("id").limit(20).execute();
  if (endpoints.length === 0) return false;

  db.keepToIndexes();
  const left = db.oneOf("endpoint_id", idsOf(endpoints));
  for (const table of ["queue", "deliveries"] as const) {
    const found = await db.sql
      .selectFrom(table)
      .select(["id", DELIVERY_ROWS])
      .where(left)
      .limit(SLICE_ROWS)
      .execute();
    deleteDeliveries(db, table, fitting(found, 2 * SLICE_ROWS));
    if (found.length > 0) return true;
  }
  if (await deleteSlice(db, "endpoint_history", left)) return true;
  const accounts = endpoints.map((endpoint) => endpoint.account);
  if (await deleteSlice(db, "rollups", sql`${rollupsOf(db, accounts)} and ${left}`)) return true;
  db.send(db.sql.deleteFrom("deleted_endpoints").where(db.oneOf("id", idsOf(endpoints))));
  return true;
}

/** Deletes a slice of an account's rows. True if there may be more. */
export function eraseSlice(db: Db, table: AccountTable, account: string): Promise<boolean> {
  db.keepToIndexes();
  if (table === "events" || table === "rejected_events" || table === "outbox")
    return deleteDataSlice(db, table, inAccount({ account }));
  return deleteSlice(db, table, table === "rollups" ? rollupsOf(db, [account]) : inAccount({ account }));
}

/** The spans are named because the primary key begins with them. */
function rollupsOf(db: Db, accounts: string[]): Expression<SqlBool> {
  return sql`span in (${sql.join(SPANS.map((span) => sql.lit(span.ms)))}) and ${db.oneOf("account", accounts)}`;
}
