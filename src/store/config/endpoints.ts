import type { Selectable } from "kysely";
import { HEALTHY } from "../../rules/health.ts";
import { LIMITS } from "../../rules/limits.ts";
import { firstUnread, reachIn } from "../../rules/modules.ts";
import { notFound, Refusal } from "../../rules/refusal.ts";
import { idsOf, slicesOf } from "../../runtime/collections.ts";
import { checkKeyStillValid } from "../access/callers.ts";
import type { Db } from "../db.ts";
import { largePage, type Page, type PageRequest, updatedWithin } from "../page.ts";
import { lockLane, reviseLanes } from "../queue/lanes.ts";
import { subscribe } from "../queue/subscriptions.ts";
import { endTurns } from "../queue/turns.ts";
import type { Tables } from "../tables.ts";
import { inAccount, type View } from "../view.ts";
import { openAccount } from "./accounts.ts";
import { catalogModules } from "./catalog.ts";
import { disableEndpoint, enableEndpoint } from "./health.ts";
import { holdProfile } from "./profiles.ts";

export type Endpoint = Selectable<Tables["endpoints"]>;

type Editable =
  | "url"
  | "description"
  | "event_types"
  | "profile"
  | "max_concurrency"
  | "ordered"
  | "rate_limit"
  | "filter"
  | "header_names"
  | "credentials";

export interface Subscriber {
  member: string | null;
  key: string | null;
  /** Of the secret with which the key is calling. */
  keyHash?: string;
}

export type EndpointChanges = Partial<Pick<Endpoint, Editable>> & {
  status?: "enabled" | "disabled";
  subscriber?: Subscriber;
  /** The changes were judged against these, and are refused if they are no longer so. */
  expected?: Pick<Endpoint, "url" | "credentials">;
};

export type NewEndpoint = Pick<Endpoint, Editable | "id" | "account" | "external_id" | "signing"> &
  Pick<EndpointChanges, "status"> & { subscriber: Subscriber };

/** Gives the existing endpoint instead, if the account has one with this `external_id`. */
export async function createEndpoint(
  db: Db,
  { status, subscriber, ...fresh }: NewEndpoint,
  now: number,
): Promise<{ id: string; record?: Endpoint }> {
  const { id, account, external_id, event_types, ordered, filter } = fresh;
  await openAccount(db, account, now);
  await checkKeyStillValid(db, subscriber.keyHash);
  const siblings = db.sql.selectFrom("endpoints").where("account", "=", account);
  const existing = await siblings.selectAll().where("external_id", "=", external_id).executeTakeFirst();
  if (existing) return { id: existing.id, record: existing };

  const { count } = await siblings
    .select((eb) => eb.fn.countAll<number>().as("count"))
    .executeTakeFirstOrThrow();
  if (count >= LIMITS.endpointsPerAccount) {
    const most = LIMITS.endpointsPerAccount.toLocaleString("en");
    throw new Refusal("invalid_request", `An account can have at most ${most} endpoints. Delete one first.`);
  }

  await holdProfile(db, fresh.profile);
  await db.sql
    .insertInto("endpoints")
    .values({
      ...fresh,
      ...HEALTHY,
      ...subscriberColumns(subscriber),
      event_types: JSON.stringify(event_types),
      header_names: JSON.stringify(fresh.header_names),
      created_at: now,
      updated_at: now,
    })
    .execute();
  await db.sql
    .insertInto("lanes")
    .values({ endpoint_id: id, account, enabled: true, epoch: 0, version: 0, ordered, filter, turn: 0 })
    .execute();
  await subscribe(db, fresh, event_types);
  if (status === "disabled") await disableEndpoint(db, id, "manual", now);
  return { id, record: await siblings.selectAll().where("id", "=", id).executeTakeFirstOrThrow() };
}

export async function updateEndpoint(
  db: Db,
  id: string,
  changes: EndpointChanges,
  now: number,
): Promise<Endpoint> {
  const { status, event_types, header_names, subscriber, expected, ...fields } = changes;
  const lane = await lockLane(db, id);
  if (!lane) throw notFound("endpoint");

  await checkKeyStillValid(db, subscriber?.keyHash);
  if (expected) await checkUnchanged(db, id, expected);
  if (fields.profile) await holdProfile(db, fields.profile);
  if (lane.ordered && fields.ordered === false) await endTurns(db, lane, now);
  if (event_types) await subscribe(db, { id, account: lane.account }, event_types);
  if (status === "disabled" && lane.enabled) await disableEndpoint(db, id, "manual", now);
  else if (status === "enabled" && !lane.enabled) await enableEndpoint(db, id);
  await reviseLanes(db, [lane], { ordered: fields.ordered, filter: fields.filter });
  return db.sql
    .updateTable("endpoints")
    .set({
      ...fields,
      ...(subscriber && subscriberColumns(subscriber)),
      event_types: event_types && JSON.stringify(event_types),
      header_names: header_names && JSON.stringify(header_names),
      updated_at: now,
    })
    .where("id", "=", id)
    .returningAll()
    .executeTakeFirstOrThrow();
}

async function checkUnchanged(
  db: Db,
  id: string,
  expected: Pick<Endpoint, "url" | "credentials">,
): Promise<void> {
  const current = await db.sql
    .selectFrom("endpoints")
    .select(["url", "credentials"])
    .where("id", "=", id)
    .executeTakeFirst();
  if (current?.url === expected.url && current.credentials === expected.credentials) return;
  throw new Refusal("conflict", "Another request has just changed the endpoint. Fetch it, and try again.");
}

function subscriberColumns({ member, key }: Subscriber) {
  return { subscriber_member: member, subscriber_key: key, lost_module: null };
}

/** The endpoint and its secret go at once. Its deliveries are hidden, and erased in the background. */
export async function deleteEndpoint(db: Db, id: string): Promise<void> {
  const lane = await lockLane(db, id);
  if (!lane) return;
  await reviseLanes(db, [lane]);
  await subscribe(db, { id, account: lane.account }, []);
  await db.sql.deleteFrom("lanes").where("endpoint_id", "=", id).execute();
  await db.sql.deleteFrom("endpoints").where("id", "=", id).execute();
  await db.sql.insertInto("deleted_endpoints").values({ id, account: lane.account }).execute();
}

export function findEndpoint(db: Db, view: View, id: string): Promise<Endpoint | undefined> {
  return db.sql
    .selectFrom("endpoints")
    .selectAll()
    .where(inAccount(view))
    .where("id", "=", id)
    .executeTakeFirst();
}

export async function listEndpoints(db: Db, view: View, request: PageRequest): Promise<Page<Endpoint>> {
  const endpoints = db.sql
    .selectFrom("endpoints")
    .selectAll()
    .where(inAccount(view))
    .where(updatedWithin(request));
  return largePage(db, endpoints, "id", ["event_types", "filter", "credentials"], request);
}

/** An endpoint's event types can take 200 KB, so only this many are in memory at once. */
const TYPES_PER_READ = 20;

/** Those of the endpoints whose every module the view reads. */
export async function endpointsWithinModules(db: Db, view: View, ids: string[]): Promise<string[]> {
  const reach = reachIn(await catalogModules(db));
  const within: string[] = [];
  for (const slice of slicesOf(ids, TYPES_PER_READ)) {
    const rows = await db.sql
      .selectFrom("endpoints")
      .select(["id", "event_types"])
      .where(db.oneOf("id", slice))
      .execute();
    within.push(
      ...idsOf(rows.filter((row) => firstUnread(view.modules, reach(row.event_types)) === undefined)),
    );
  }
  return within;
}
