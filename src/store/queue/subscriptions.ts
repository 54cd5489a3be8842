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
  const subjects = indexBy(events, ({ account, type }) => topic(account, type));
  const topicsOf = ({ account, type }: Subject) =>
    patternsMatching(type).map((pattern) => topic(account, pattern));
  const subscribed = db.sql
    .selectFrom("subscriptions")
    .innerJoin("lanes", "lanes.endpoint_id", "subscriptions.endpoint_id")
    .select("topic")
    .selectAll("lanes")
    .where(db.oneOf("topic", distinct([...subjects.values()].flatMap(topicsOf))))
    .where("enabled", "=", true)
    .orderBy("lanes.endpoint_id");
  const byTopic = groupBy(await db.lock(subscribed, "lanes", "key share").execute(), (row) => row.topic);

  const lanesOf = new Map<string, LaneRow[]>();
  for (const [key, subject] of subjects) {
    // Several patterns of one endpoint may match, and make one delivery.
    const lanes = topicsOf(subject).flatMap((each) => byTopic.get(each) ?? []);
    lanesOf.set(key, [...indexBy(lanes, (lane) => lane.endpoint_id).values()]);
  }
  return new Map(
    events.map((event) => [
      event,
      passingLanes(lanesOf.get(topic(event.account, event.type)) ?? [], event.data),
    ]),
  );
}
