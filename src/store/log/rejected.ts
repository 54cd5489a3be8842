import { sql } from "kysely";
import type { Db } from "../db.ts";
import { largePage, type Page, type PageRequest } from "../page.ts";
import type { RejectedEventRow } from "../tables.ts";
import { inAccount, type View } from "../view.ts";
import { unindexed } from "./conditions.ts";

function visibleRejected(db: Db, view: View) {
  return db.sql
    .selectFrom("rejected_events")
    .selectAll()
    .where(inAccount(view))
    .where(unindexed(sql`rejected_at >= ${view.keptSince}`));
}

export function findRejectedEvent(db: Db, view: View, id: string): Promise<RejectedEventRow | undefined> {
  return visibleRejected(db, view).where("id", "=", id).executeTakeFirst();
}

export function listRejectedEvents(
  db: Db,
  view: View,
  request: PageRequest,
): Promise<Page<RejectedEventRow>> {
  return largePage(db, visibleRejected(db, view), "id", ["data"], request);
}
