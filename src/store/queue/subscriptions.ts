import { type SqlBool, sql } from "kysely";
import { patternsMatching } from "../../rules/event-types.ts";
import { distinct, groupBy, indexBy } from "../../runtime/collections.ts";
import type { Db } from "../db.ts";
import type { EventRow, LaneRow } from "../tables.ts";
import { passingLanes } from "./filtering.ts";
import { endpointIds } from "./lanes.ts";

type Subject = Pick<EventRow, "account" | "type" | "data">;

const topic = (account: string, pattern: string) => `${account} ${pattern}`;

export async function subscribe(db: Db, endpoint: { id: string; account: string }, patterns: string[]) {
  await db.sql.deleteFrom("subscriptions").where("endpoint_id", "=", endpoint.id).execute();
  await db.insertAll(
    "subscriptions",
    distinct(patterns).map((pattern) => ({
      topic: topic(endpoint.account, pattern),
      endpoint_id: endpoint.id,
    })),
  );
}

/** Locks, for publishing, the enabled lanes that any of the events go to. Returns each event's lanes. */
export async function lockSubscribedLanes<E extends Subject>(
  db: Db,
  events: E[],
): Promise<Map<E, LaneRow[]>> {
  const subjects = groupBy(events, ({ account, type }) => topic(account, type));
  const topicsOf = ([first]: Subject[]) =>
    first ? patternsMatching(first.type).map((pattern) => topic(first.account, pattern)) : [];
  const subscribed = db.sql
    .selectFrom("subscriptions")
    .innerJoin("lanes", "lanes.endpoint_id", "subscriptions.endpoint_id")
    .select(["topic", "lanes.endpoint_id", "account", "enabled", "epoch", "version", "ordered", "turn"])
    .select(["owner", "due_at", sql<SqlBool>`filter is not null`.as("has_filter")])
    .where(db.oneOf("topic", distinct([...subjects.values()].flatMap(topicsOf))))
    .where("enabled", "=", true)
    .orderBy("lanes.endpoint_id");
  const rows = await db.lock(subscribed, "lanes", "key share").execute();
  // A lane has a row for each topic that it matches, so its filter, which can be long, is read apart and once.
  const filters = await readFilters(db, distinct(endpointIds(rows.filter((row) => row.has_filter))));
  const byTopic = groupBy(
    rows.map((row) => ({ ...row, filter: filters.get(row.endpoint_id) ?? null })),
    (row) => row.topic,
  );

  const lanesOf = new Map<E, LaneRow[]>();
  for (const alike of subjects.values()) {
    // Several patterns of one endpoint may match, and make one delivery.
    const matched = topicsOf(alike).flatMap((each) => byTopic.get(each) ?? []);
    const passing = passingLanes([...indexBy(matched, (lane) => lane.endpoint_id).values()], alike);
    for (const [index, event] of alike.entries()) lanesOf.set(event, passing[index] ?? []);
  }
  return lanesOf;
}

async function readFilters(db: Db, ids: string[]): Promise<Map<string, string | null>> {
  if (ids.length === 0) return new Map();
  const lanes = db.sql
    .selectFrom("lanes")
    .select(["endpoint_id", "filter"])
    .where(db.oneOf("endpoint_id", ids));
  return new Map((await lanes.execute()).map((lane) => [lane.endpoint_id, lane.filter]));
}
