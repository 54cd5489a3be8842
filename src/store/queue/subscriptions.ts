import { patternsMatching } from "../../rules/event-types.ts";
import { distinct, groupBy, indexBy } from "../../runtime/collections.ts";
import type { Db } from "../db.ts";
import type { EventRow, LaneRow } from "../tables.ts";
import { passingLanes } from "./filtering.ts";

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
    .select("topic")
    .selectAll("lanes")
    .where(db.oneOf("topic", distinct([...subjects.values()].flatMap(topicsOf))))
    .where("enabled", "=", true)
    .orderBy("lanes.endpoint_id");
  const byTopic = groupBy(await db.lock(subscribed, "lanes", "key share").execute(), (row) => row.topic);

  const lanesOf = new Map<E, LaneRow[]>();
  for (const alike of subjects.values()) {
    // Several patterns of one endpoint may match, and make one delivery.
    const matched = topicsOf(alike).flatMap((each) => byTopic.get(each) ?? []);
    const passing = passingLanes([...indexBy(matched, (lane) => lane.endpoint_id).values()], alike);
    for (const [index, event] of alike.entries()) lanesOf.set(event, passing[index] ?? []);
  }
  return lanesOf;
}
