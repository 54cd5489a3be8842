// A delivery is in `queue` while pending and in `deliveries` once it has ended. Each read here asks
// both in one statement, or else the queue first, so that a delivery on the move is seen exactly once.

import { type Expression, type SqlBool, sql } from "kysely";
import type { Closure } from "../../rules/closures.ts";
import { firstIdAt } from "../../rules/ids.ts";
import { reads } from "../../rules/modules.ts";
import { indexBy } from "../../runtime/collections.ts";
import type { Db } from "../db.ts";
import { type Page, type PageRequest, paged, pageOf, updatedWithin } from "../page.ts";
import type { AttemptRow } from "../tables.ts";
import { inAccount, type View } from "../view.ts";
import { deliveriesByTag } from "./by-tag.ts";
import {
  alongIndex,
  type IdRange,
  idsWithin,
  narrowest,
  startsWith,
  typeSearch,
  unindexed,
  visibleDeliveries,
} from "./conditions.ts";
import { findMarked } from "./marks.ts";

export type DeliveryStatus = "pending" | "succeeded" | "failed";

export interface DeliveryFilter extends PageRequest {
  status?: DeliveryStatus;
  endpoint_id?: string;
  event_id?: string;
  /** An exact type, or a prefix such as `invoice.*`. */
  event_type?: string;
  tag?: string;
  /** Only deliveries that have not been dealt with; see `resent`. */
  latest?: boolean;
}

export type StoredDelivery = Awaited<ReturnType<typeof readDeliveries>>[number];

/** As in the definitions of the indexes on `updated_at`. */
const LATE_MS = 60_000;

/** Up to this many are quicker to look up one by one than a long history is to search. */
const FEW = 500;

/** Smaller, since every poll for changes with a filter pays for counting them. */
const FEW_OLDER = 100;

type Table = "queue" | "deliveries";

interface Search extends DeliveryFilter {
  /** Only ids above this. */
  after?: string;
  /** A condition that leaves few rows, and whose index is therefore the one to use. */
  among?: (table: Table) => Expression<SqlBool> | undefined;
}

const COLUMNS = [
  "id",
  "account",
  "endpoint_id",
  "event_id",
  "event_type",
  "module",
  "attempts",
  "retry_number",
  "created_at",
  "updated_at",
] as const;

export async function listDeliveries(
  db: Db,
  view: View,
  filter: DeliveryFilter,
): Promise<Page<StoredDelivery>> {
  const { tag, event_id } = filter;
  if (tag !== undefined) {
    return deliveriesByTag(db, view, { ...filter, tag }, (ids, cursor) => {
      const wanted = ids.filter((id) => id === (event_id ?? id));
      return readDeliveries(db, view, { ...filter, cursor, among: () => db.oneOf("event_id", wanted) });
    });
  }

  const search = { ...filter, among: await fewCandidates(db, view, filter) };
  if (filter.updated_after === undefined || search.among)
    return pageOf(await searchDeliveries(db, view, search), "id", filter);

  // An index on every `updated_at` would be dear. Most deliveries change only within moments of being
  // created, so their ids find them; the few that change later have an index of their own.
  const boundary = firstIdAt("dlv", filter.updated_after - LATE_MS);
  const recent = await searchDeliveries(db, view, { ...search, after: boundary });
  if (recent.length > filter.limit) return pageOf(recent, "id", filter);
  // That index has all the account's late changes. A search with few older rows does better to ask each of them.
  const older = { ...filter, cursor: narrowest([], [filter.cursor, boundary]).below };
  const hasFew =
    isSelective(view, filter) &&
    (await countFinished(db, view, { ...older, updated_after: undefined }, FEW_OLDER)) < FEW_OLDER;
  const among = (table: Table) => {
    if (table === "deliveries" && hasFew) return undefined;
    const late = db.sql
      .selectFrom(table)
      .select("id")
      .where(sql<boolean>`updated_at > created_at + ${sql.lit(LATE_MS)}`)
      .where(unindexed(sql`id < ${boundary}`))
      .where(table === "queue" ? unindexed(inAccount(view)) : inAccount(view))
      .where(updatedWithin(filter));
    return sql<boolean>`id in ${late}`;
  };
  return pageOf([...recent, ...(await searchDeliveries(db, view, { ...older, among }))], "id", filter);
}

/** Whether the search may match only a small part of the account's finished deliveries. */
function isSelective(view: View, { status, endpoint_id, event_type }: DeliveryFilter): boolean {
  if (status === "pending") return false;
  return (status ?? endpoint_id ?? event_type) !== undefined || !reads(view.modules, "*");
}

/** An event has few deliveries. So may a type, and no index has it together with the endpoint or the time of a change. */
async function fewCandidates(db: Db, view: View, filter: DeliveryFilter): Promise<Search["among"]> {
  const { event_id, endpoint_id, updated_after } = filter;
  const { type } = typeSearch(filter.event_type);
  if (event_id !== undefined) return () => sql`event_id = ${event_id}`;
  if (type === undefined || (endpoint_id === undefined && updated_after === undefined)) return undefined;
  const ofType = sql<boolean>`event_type = ${type} and ${inAccount(view)}`;
  const found = await db.sql
    .selectFrom("deliveries")
    .select("id")
    .where(ofType)
    .orderBy("account")
    .orderBy("id")
    .limit(FEW)
    .execute();
  if (found.length === FEW) return undefined;
  return (table) => (table === "deliveries" ? ofType : undefined);
}

/** The newest deliveries that match, and one more. It goes by marks where no index fits. */
async function searchDeliveries(db: Db, view: View, search: Search): Promise<StoredDelivery[]> {
  if (!needsMarks(view, search)) return readDeliveries(db, view, search);
  // This takes several statements. The queue is read first, so a delivery that ends meanwhile is seen at least once.
  const pending = search.status ? [] : await readDeliveries(db, view, { ...search, status: "pending" });
  const ids = await findByMarks(db, view, search, search.limit + 1);
  if (!ids) return readDeliveries(db, view, search);
  const finished = await readDeliveries(db, view, { limit: search.limit, among: () => db.oneOf("id", ids) });
  // Some were erased in between, and a short page would pass for the last.
  if (finished.length < ids.length) return searchDeliveries(db, view, search);
  const once = indexBy([...pending, ...finished], (delivery) => delivery.id);
  return [...once.values()].sort((a, b) => (a.id < b.id ? 1 : -1)).slice(0, search.limit + 1);
}

/** Whether the best index would still hold any number of finished deliveries that do not match. */
function needsMarks(view: View, { among, status, endpoint_id, event_type }: Search): boolean {
  if (among?.("deliveries") || status === "pending") return false;
  const { type, typePrefix } = typeSearch(event_type);
  if (!reads(view.modules, "*") || status === "succeeded" || typePrefix) return true;
  if (type === undefined) return false;
  return view.account === null || endpoint_id !== undefined || status !== undefined;
}

/** The ids of the newest finished deliveries that match. Undefined while marks are incomplete. */
function findByMarks(db: Db, view: View, search: Search, limit: number) {
  const { status, latest } = search;
  const failed = status === "failed" && latest ? "unresolved" : "failed";
  return findMarked(db, view, {
    states: status === undefined ? ["succeeded", failed] : [status === "failed" ? failed : "succeeded"],
    endpointId: search.endpoint_id,
    ...typeSearch(search.event_type),
    range: rangeOf(view, search, "deliveries"),
    matches: () => matching(db, view, search, "deliveries"),
    limit,
  });
}

/** How many finished deliveries match, counted up to `most`. */
export async function countFinished(db: Db, view: View, filter: Omit<DeliveryFilter, "limit">, most: number) {
  const search = { ...filter, limit: most };
  const marked = needsMarks(view, search) ? await findByMarks(db, view, search, most) : undefined;
  if (marked) return marked.length;
  const newest = byBestIndex(db, view, search).select("id").orderBy("id", "desc").limit(most);
  const { count } = await db.sql
    .selectFrom(newest.as("newest"))
    .select(sql<number>`count(*)`.as("count"))
    .executeTakeFirstOrThrow();
  return count;
}

export async function findDelivery(db: Db, view: View, id: string): Promise<StoredDelivery | undefined> {
  const [delivery] = await readDeliveries(db, view, { limit: 1, among: () => sql`id = ${id}` });
  return delivery;
}

/** Undefined if there is no such delivery. */
export async function listAttempts(
  db: Db,
  view: View,
  deliveryId: string,
  request: PageRequest,
): Promise<(Page<AttemptRow> & { endpoint_id: string }) | undefined> {
  const delivery = await findDelivery(db, view, deliveryId);
  if (!delivery) return undefined;
  const attempts = db.sql.selectFrom("attempts").selectAll().where("delivery_id", "=", deliveryId);
  const page = pageOf(await paged(attempts, "number", request).execute(), "number", request);
  return { ...page, endpoint_id: delivery.endpoint_id };
}

function readDeliveries(db: Db, view: View, search: Search) {
  const pending = db.sql.selectFrom(pendingDeliveries(db, view, search).as("pending")).selectAll();
  const finished = db.sql.selectFrom(finishedDeliveries(db, view, search).as("finished")).selectAll();
  const wanted =
    search.status === undefined
      ? pending.unionAll(finished)
      : search.status === "pending"
        ? pending
        : finished;
  return db.sql
    .selectFrom((wanted as typeof pending).as("delivery"))
    .leftJoin("attempts as last", (join) =>
      join
        .onRef("last.delivery_id", "=", "delivery.id")
        .onRef("last.number", "=", "delivery.attempts")
        .on("closure", "is", null),
    )
    .selectAll("delivery")
    .select([
      "response_status_code",
      "duration_ms",
      "response_body",
      "response_truncated",
      "error",
      "error_detail",
    ])
    .orderBy("id", "desc")
    .limit(search.limit + 1)
    .execute();
}

function pendingDeliveries(db: Db, view: View, search: Search) {
  const pending = db.sql
    .selectFrom("queue")
    .select(COLUMNS)
    .select([
      sql<DeliveryStatus>`'pending'`.as("status"),
      sql<Closure | null>`cast(null as text)`.as("closure"),
      sql<number | null>`due_at`.as("next_attempt_at"),
    ])
    .where(matching(db, view, search, "queue"));
  return paged(pending, "id", { limit: search.limit });
}

function finishedDeliveries(db: Db, view: View, search: Search) {
  const finished = byBestIndex(db, view, search)
    .select(COLUMNS)
    .select([
      sql<DeliveryStatus>`status`.as("status"),
      "closure",
      sql<number | null>`cast(null as bigint)`.as("next_attempt_at"),
    ]);
  return paged(finished, "id", { limit: search.limit });
}

/** The finished deliveries that match, by the narrowest index that has them in the order of their ids. */
function byBestIndex(db: Db, view: View, search: Search) {
  const { endpoint_id } = search;
  const { type } = typeSearch(search.event_type);
  const matches = () => matching(db, view, search, "deliveries");
  const all = db.sql.selectFrom("deliveries");
  if (search.among?.("deliveries") || (view.account === null && endpoint_id === undefined))
    return all.where(matches);
  const within = all.where(idsWithin(rangeOf(view, search, "deliveries"))).where(hasEnded(search));
  if (endpoint_id !== undefined) return alongIndex(within, "endpoint_id", endpoint_id, matches);
  if (type === undefined) return alongIndex(within, "account", sql.val(view.account), matches);
  return alongIndex(within, "event_type", type, matches).where(inAccount(view));
}

function hasEnded({ status, latest }: Search): Expression<SqlBool> {
  // Written out, because a parameter would hide from the planner that a partial index applies.
  return sql`${status ? sql`status = ${sql.lit(status)}` : sql`true`} and ${latest ? sql`not resent` : sql`true`}`;
}

function matching(db: Db, view: View, search: Search, table: Table): Expression<SqlBool> {
  const { endpoint_id } = search;
  const { type, typePrefix } = typeSearch(search.event_type);
  const isFinished = table === "deliveries";
  const conditions = [
    visibleDeliveries(db, view, endpoint_id),
    startsWith("event_type", typePrefix),
    updatedWithin(search),
    idsWithin(rangeOf(view, search, table)),
  ];
  if (type !== undefined) {
    const ofType = sql<boolean>`event_type = ${type}`;
    const leads = isFinished && endpoint_id === undefined;
    conditions.push(leads ? ofType : unindexed(ofType));
  }
  if (isFinished) conditions.push(hasEnded(search));

  const all = sql<boolean>`${sql.join(conditions, sql` and `)}`;
  const few = search.among?.(table);
  return few ? sql`${few} and ${unindexed(all)}` : all;
}

function rangeOf(view: View, { after, cursor, updated_before }: Search, table: Table): IdRange {
  return narrowest(
    [after, table === "deliveries" ? firstIdAt("dlv", view.keptSince) : undefined],
    // What was last updated before a time was also created before it, and that has an index.
    [cursor, updated_before === undefined ? undefined : firstIdAt("dlv", updated_before)],
  );
}
