// What became of the deliveries that replays have queued. Each is noted in `replayed` until it ends, and the settle
// that ends it moves it from one count to another. So reading a replay's results takes a row for each
// endpoint, however many deliveries there were.

import { sql } from "kysely";
import { firstIdAt } from "../../rules/ids.ts";
import { getOrAdd, groupBy, idsOf, indexBy } from "../../runtime/collections.ts";
import type { Db } from "../db.ts";
import { deleteSlice } from "../log/slices.ts";
import type { DeliveryRow, LaneRow, ReplayResults, ReplayResultsRow, Tables } from "../tables.ts";

export type Replayed = Tables["replayed"];

export const NO_RESULTS: ReplayResults = { pending: 0, succeeded: 0, failed: 0 };

/** The lane must be locked. */
export async function noteReplayed(
  db: Db,
  replay_id: string,
  { endpoint_id, account }: Pick<LaneRow, "endpoint_id" | "account">,
  deliveryIds: string[],
): Promise<void> {
  await db.insertAll(
    "replayed",
    deliveryIds.map((delivery_id) => ({ delivery_id, replay_id })),
  );
  await addResults(db, [{ ...NO_RESULTS, replay_id, endpoint_id, account, pending: deliveryIds.length }]);
}

export function readReplayed(db: Db, deliveryIds: string[]): Promise<Replayed[]> {
  return db.sql.selectFrom("replayed").selectAll().where(db.oneOf("delivery_id", deliveryIds)).execute();
}

/** Counts those of the finished deliveries that are among `replayed`. */
export async function countReplayed(db: Db, replayed: Replayed[], finished: DeliveryRow[]): Promise<void> {
  const waiting = groupBy(replayed, (row) => row.delivery_id);
  const ended = finished.filter(({ id }) => waiting.has(id));
  if (ended.length === 0) return;
  const changes = new Map<string, ReplayResultsRow>();
  for (const { id, endpoint_id, account, status } of ended) {
    for (const { replay_id } of waiting.get(id) ?? []) {
      const key = `${replay_id} ${endpoint_id}`;
      const change = getOrAdd(changes, key, () => ({ ...NO_RESULTS, replay_id, endpoint_id, account }));
      change.pending--;
      change[status]++;
    }
  }
  db.send(db.sql.deleteFrom("replayed").where(db.oneOf("delivery_id", idsOf(ended))));
  await addResults(db, [...changes.values()]);
}

function addResults(db: Db, changes: ReplayResultsRow[]): Promise<void> {
  const sums = Object.keys(NO_RESULTS).map(
    (count) => `${count} = replay_results.${count} + excluded.${count}`,
  );
  return db.insertAll(
    "replay_results",
    changes,
    `on conflict (replay_id, endpoint_id) do update set ${sums}`,
  );
}

/** By replay. What was pending at an endpoint that has been deleted is in no count. */
export async function readResults(db: Db, replayIds: string[]): Promise<Map<string, ReplayResults>> {
  const rows = await db.sql
    .selectFrom("replay_results")
    .leftJoin("endpoints", "endpoints.id", "endpoint_id")
    .select([
      "replay_id",
      sql<number>`sum(case when endpoints.id is null then 0 else pending end)`.as("pending"),
      sql<number>`sum(succeeded)`.as("succeeded"),
      sql<number>`sum(failed)`.as("failed"),
    ])
    .where(db.oneOf("replay_id", replayIds))
    .groupBy("replay_id")
    .execute();
  return indexBy(rows, (row) => row.replay_id);
}

/** Deletes a slice of the results of purged replays, and of the notes that no settle took. True if there may be more. */
export async function purgeResults(db: Db, cutoff: number): Promise<boolean> {
  const replay = db.sql.selectFrom("replays").select("id").where("id", "=", sql.ref<string>("replay_id"));
  // A node of 0.1.0 ends a delivery without counting it.
  const pending = db.sql.selectFrom("queue").select("id").where("id", "=", sql.ref<string>("delivery_id"));
  const more = [
    await deleteSlice(
      db,
      "replay_results",
      sql`replay_id < ${firstIdAt("rpl", cutoff)} and not exists ${replay}`,
    ),
    await deleteSlice(
      db,
      "replayed",
      sql`delivery_id < ${firstIdAt("dlv", cutoff)} and not exists ${pending}`,
    ),
  ];
  return more.includes(true);
}
