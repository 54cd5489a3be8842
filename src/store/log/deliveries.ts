// A delivery is in `queue` while pending and in `deliveries` once it has ended. Each read here asks
// both in one statement, so that a delivery on the move is seen exactly once.

import { type Expression, type SqlBool, sql } from "kysely";
import type { Closure } from "../../rules/closures.ts";
import { firstIdAt } from "../../rules/ids.ts";
import type { Db } from "../db.ts";
import { type Page, type PageRequest, paged, pageOf, updatedWithin } from "../page.ts";
import type { AttemptRow } from "../tables.ts";
import { inAccount, inModules, type View } from "../view.ts";

export type DeliveryStatus = "pending" | "succeeded" | "failed";

export interface DeliveryFilter extends PageRequest {
  id?: string;
  status?: DeliveryStatus;
  endpoint_id?: string;
  event_id?: string;
  event_type?: string;
  /** Only deliveries that have not been resent. */
  latest?: boolean;
}

export type StoredDelivery = Awaited<ReturnType<typeof readDeliveries>>[number];

/** As in the definitions of the indexes on `updated_at`. */
const LATE_MS = 60_000;

type Narrowing = (table: "queue" | "deliveries") => Expression<SqlBool>;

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
  if (filter.updated_after === undefined) return pageOf(await readDeliveries(db, view, filter), "id", filter);

  // An index on every `updated_at` would be dear. Most deliveries change only within moments of being
  // created, so their ids find them; the few that change later have an index of their own.
  const boundary = firstIdAt("dlv", filter.updated_after - LATE_MS);
  const recent = await readDeliveries(db, view, filter, () => sql`id > ${boundary}`);
  if (recent.length > filter.limit) return pageOf(recent, "id", filter);
  const older = await readDeliveries(db, view, filter, (table) => {
    const late = db.sql
      .selectFrom(table)
      .select("id")
      .where(sql<boolean>`updated_at > created_at + ${sql.lit(LATE_MS)} and id < ${boundary}`)
      .where(inAccount(view))
      .where(updatedWithin(filter));
    return sql`id in ${late}`;
  });
  return pageOf([...recent, ...older], "id", filter);
}

export async function findDelivery(db: Db, view: View, id: string): Promise<StoredDelivery | undefined> {
  const [delivery] = await readDeliveries(db, view, { id, limit: 1 });
  return delivery;
}

/** Undefined if there is no such delivery. */
export async function listAttempts(
  db: Db,
  view: View,
  deliveryId: string,
  request: PageRequest,
): Promise<Page<AttemptRow> | undefined> {
  if (!(await findDelivery(db, view, deliveryId))) return undefined;
  const attempts = db.sql.selectFrom("attempts").selectAll().where("delivery_id", "=", deliveryId);
  return pageOf(await paged(attempts, "number", request).execute(), "number", request);
}

function readDeliveries(db: Db, view: View, filter: DeliveryFilter, narrow: Narrowing = () => sql`true`) {
  const pending = db.sql
    .selectFrom(pendingDeliveries(db, view, filter).where(narrow("queue")).as("pending"))
    .selectAll();
  const finished = db.sql
    .selectFrom(finishedDeliveries(db, view, filter).where(narrow("deliveries")).as("finished"))
    .selectAll();
  const wanted =
    filter.status === undefined
      ? pending.unionAll(finished)
      : filter.status === "pending"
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
    .select(["response_status_code", "duration_ms", "response_body", "error", "error_detail"])
    .orderBy("id", "desc")
    .limit(filter.limit + 1)
    .execute();
}

function pendingDeliveries(db: Db, view: View, filter: DeliveryFilter) {
  const pending = db.sql
    .selectFrom("queue")
    .select(COLUMNS)
    .select([
      sql<DeliveryStatus>`'pending'`.as("status"),
      sql<Closure | null>`cast(null as text)`.as("closure"),
      sql<number | null>`due_at`.as("next_attempt_at"),
    ])
    .where(matching(db, view, filter));
  return paged(pending, "id", filter);
}

function finishedDeliveries(db: Db, view: View, filter: DeliveryFilter) {
  let finished = db.sql
    .selectFrom("deliveries")
    .select(COLUMNS)
    .select([
      sql<DeliveryStatus>`status`.as("status"),
      "closure",
      sql<number | null>`cast(null as bigint)`.as("next_attempt_at"),
    ])
    .where(matching(db, view, filter))
    .where("id", ">", firstIdAt("dlv", view.keptSince));
  // Written out, because a parameter would hide from the planner that a partial index applies.
  if (filter.status) finished = finished.where(sql<boolean>`status = ${sql.lit(filter.status)}`);
  if (filter.latest) finished = finished.where(sql<boolean>`not resent`);
  return paged(finished, "id", filter);
}

function matching(db: Db, view: View, filter: DeliveryFilter) {
  const deleted = db.sql.selectFrom("deleted_endpoints").select("id");
  const conditions = [
    inAccount(view),
    inModules(db, view),
    updatedWithin(filter),
    sql`endpoint_id not in ${deleted}`,
  ];
  for (const column of ["id", "endpoint_id", "event_id", "event_type"] as const) {
    if (filter[column] !== undefined) conditions.push(sql`${sql.ref(column)} = ${filter[column]}`);
  }
  // What was last updated before a time was also created before it, and that has an index.
  if (filter.updated_before !== undefined)
    conditions.push(sql`id < ${firstIdAt("dlv", filter.updated_before)}`);
  return sql<boolean>`${sql.join(conditions, sql` and `)}`;
}
