import { sql } from "kysely";
import { patternsMatching } from "../../rules/event-types.ts";
import { firstIdAt } from "../../rules/ids.ts";
import { MIB } from "../../rules/limits.ts";
import { fitting, idsOf } from "../../runtime/collections.ts";
import type { Db } from "../db.ts";
import { readEvents } from "../log/events.ts";
import { passingLanes } from "../queue/filtering.ts";
import type { LaneRow, ReplayScope } from "../tables.ts";
import type { Found, Stretch } from "./candidates.ts";

/** The most data that one step reads in order to apply a filter. */
const FILTERED_BYTES = 4 * MIB;

/** Of the account's next events, those that suit the endpoint as it is now and have no delivery to it. */
export async function readMissed(
  db: Db,
  { after, limit }: Stretch,
  { since, until }: ReplayScope,
  endpoint: LaneRow & { event_types: string[] },
  keptSince: number,
): Promise<Found> {
  const deliveredBy = (table: "queue" | "deliveries") =>
    sql`exists ${db.sql
      .selectFrom(table)
      .select("event_id")
      .where("event_id", "=", sql.ref<string>("events.id"))
      .where("endpoint_id", "=", endpoint.endpoint_id)
      .limit(1)}`;
  // Ids of every kind sort by time after their prefix.
  const firstAfterEndpoint = endpoint.endpoint_id.replace("ep_", "evt_");
  const from =
    [after, firstAfterEndpoint, firstIdAt("evt", Math.max(since ?? 0, keptSince))].sort().at(-1) ?? after;
  const next = await db.sql
    .selectFrom("events")
    .select(["id", "id as event_id", "type as event_type", "module", "created_at as updated_at"])
    .select(sql<number>`octet_length(data)`.as("size"))
    .select(sql<boolean>`${deliveredBy("queue")} or ${deliveredBy("deliveries")}`.as("delivered"))
    .where("account", "=", endpoint.account)
    .where("id", ">", from)
    .where("id", "<", firstIdAt("evt", until + 1))
    .orderBy("id")
    .limit(limit)
    .execute();

  const events = endpoint.filter === null ? next : fitting(next, FILTERED_BYTES);
  const last = next.length === limit || events.length < next.length ? events.at(-1)?.id : undefined;
  const patterns = new Set(endpoint.event_types);
  const candidates = events.filter(
    (event) =>
      !event.delivered && patternsMatching(event.event_type).some((pattern) => patterns.has(pattern)),
  );
  if (endpoint.filter === null) return { candidates, last };

  const stored = await readEvents(db, idsOf(candidates));
  const lanes = passingLanes([endpoint], stored);
  const passing = new Set(idsOf(stored.filter((_, index) => lanes[index]?.length)));
  return { candidates: candidates.filter(({ id }) => passing.has(id)), last };
}
