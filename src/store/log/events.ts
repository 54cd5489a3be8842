import { type ExpressionBuilder, sql } from "kysely";
import { firstIdAt } from "../../rules/ids.ts";
import { MIB } from "../../rules/limits.ts";
import { fitting, idsOf } from "../../runtime/collections.ts";
import type { Db } from "../db.ts";
import { type Page, type PageRequest, paged, pageOf } from "../page.ts";
import type { EventRow, Tables } from "../tables.ts";
import { inAccount, inModules, type View } from "../view.ts";
import { idsBetween, inEveryAccount } from "./conditions.ts";

export type StoredEvent = Omit<EventRow, "idempotency_key">;

const COLUMNS = ["id", "account", "type", "module", "data", "created_at"] as const;

/** A page ends early here, since 250 of the largest events would be 250 MiB. */
const PAGE_BYTES = 16 * MIB;

export function hasPendingDelivery(eb: ExpressionBuilder<Tables, "events">) {
  return eb.exists(
    eb.selectFrom("queue").select("queue.id").whereRef("queue.event_id", "=", "events.id").limit(1),
  );
}

/** An event outlives retention while a delivery of it is pending. */
export function isKept(eb: ExpressionBuilder<Tables, "events">, keptSince: number) {
  return eb.or([eb("events.id", ">", firstIdAt("evt", keptSince)), hasPendingDelivery(eb)]);
}

function visibleEvents(db: Db, view: View) {
  return db.sql
    .selectFrom("events")
    .select(COLUMNS)
    .where(inAccount(view))
    .where(inModules(db, view))
    .where((eb) => isKept(eb, view.keptSince));
}

export function findEvent(db: Db, view: View, id: string): Promise<StoredEvent | undefined> {
  return visibleEvents(db, view).where("id", "=", id).executeTakeFirst();
}

export async function listEvents(
  db: Db,
  view: View,
  request: PageRequest & { type?: string },
): Promise<Page<StoredEvent>> {
  const { type, updated_after, updated_before } = request;
  let events = visibleEvents(db, view);
  if (type !== undefined) events = events.where("type", "=", type).where(inEveryAccount(db, view));
  // An event never changes, so its id tells when it was last updated.
  events = events.where(
    idsBetween(
      [updated_after === undefined ? undefined : firstIdAt("evt", updated_after + 1)],
      [request.cursor, updated_before === undefined ? undefined : firstIdAt("evt", updated_before)],
    ),
  );

  const sized = events.clearSelect().select(["id", sql<number>`octet_length(data)`.as("size")]);
  const found = await paged(sized, "id", { limit: request.limit }).execute();
  const page = pageOf(found, "id", { limit: fitting(found.slice(0, request.limit), PAGE_BYTES).length });
  const data = await readEvents(db, idsOf(page.data));
  return { ...page, data: data.sort((a, b) => (a.id < b.id ? 1 : -1)) };
}

export function readEvents(db: Db, ids: string[]): Promise<StoredEvent[]> {
  return db.sql.selectFrom("events").select(COLUMNS).where(db.oneOf("id", ids)).execute();
}
