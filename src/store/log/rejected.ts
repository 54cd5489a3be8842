// An event from `relay.publish()` is judged after its transaction has committed, when nobody is left to
// refuse. So one that cannot be published is kept aside, and the operator is told.

import { sql } from "kysely";
import type { Reason } from "../../rules/refusal.ts";
import { ensureAccounts } from "../config/accounts.ts";
import type { Db } from "../db.ts";
import { tellOperator } from "../notices/raise.ts";
import { largePage, type Page, type PageRequest } from "../page.ts";
import { givenKey } from "../queue/idempotency.ts";
import type { NewEvent } from "../queue/publish.ts";
import type { RejectedEventRow } from "../tables.ts";
import { inAccount, type View } from "../view.ts";
import { unindexed } from "./conditions.ts";

const DETAIL_LENGTH = 1000;

/** `refusal` is what the same publish would have been answered over HTTP. */
export async function rejectEvent(db: Db, event: NewEvent, refusal: Reason, now: number): Promise<void> {
  const { id, account, type, idempotency_key: key } = event;
  const reason = refusal.code === "conflict" ? "idempotency_conflict" : "schema_violation";
  // It can quote a key of the data, which may be of any length and hold what PostgreSQL cannot store.
  const detail = refusal.message.slice(0, DETAIL_LENGTH).toWellFormed().replaceAll("\0", "\uFFFD");
  // Erasing an account is what erases this, so there must be one.
  await ensureAccounts(db, [account], now);
  await db.insertAll("rejected_events", [
    { ...event, idempotency_key: key && givenKey(key), reason, detail, rejected_at: now },
  ]);
  const data = {
    account,
    event_id: id,
    event_type: type,
    reason,
    detail,
    path: `/admin/v1/rejected_events/${id}`,
  };
  await tellOperator(db, [{ type: "event.rejected", data }], now);
}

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
