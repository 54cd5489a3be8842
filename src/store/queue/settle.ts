import type { Closure } from "../../rules/closures.ts";
import { type Attempt, succeeded } from "../../rules/outcome.ts";
import { distinct, idsOf, indexBy } from "../../runtime/collections.ts";
import { recordHealth } from "../config/health.ts";
import type { Db } from "../db.ts";
import { raiseNotices } from "../notices/raise.ts";
import { appendTallies } from "../stats/rollups.ts";
import type { QueueRow } from "../tables.ts";
import { endpointIds } from "./lanes.ts";
import { Ledger } from "./ledger.ts";
import { readTargets } from "./targets.ts";

/** What a node did with a delivery that it took from the queue. */
export type Result = { attempt: Attempt } | { closure: Closure };

/** `attempts` is the count that the delivery had when it was taken. */
export type Report = Pick<QueueRow, "id" | "endpoint_id" | "attempts"> & Result;

/** What the lane's owner needs to know afterwards. */
export interface Settlement {
  version: number;
  /** When the delivery is next due, if it is still pending. */
  due_at: number | undefined;
}

/**
 * Records attempts and closures, and what follows from them. Answers for each report in turn, with
 * undefined where the node has lost the lane. Settling a report twice changes nothing.
 */
export async function settle(
  db: Db,
  node: string,
  reports: Report[],
  now: number,
): Promise<(Settlement | undefined)[]> {
  const lanes = await lockOwnedLanes(db, node, distinct(endpointIds(reports)));
  const owned = reports.filter((report) => lanes.has(report.endpoint_id));
  const removed = await db.sql
    .deleteFrom("queue")
    .where(db.oneOf("id", idsOf(owned)))
    .returningAll()
    .execute();
  const rows = indexBy(removed, (row) => row.id);

  // A success at a healthy endpoint, which is most of them, needs no settings.
  const eventful = owned.filter(
    (report) =>
      "closure" in report ||
      !succeeded(report.attempt.outcome) ||
      lanes.get(report.endpoint_id)?.failing_since,
  );
  const ledger = new Ledger(await readTargets(db, distinct(endpointIds(eventful))));
  for (const report of owned) {
    const row = rows.get(report.id);
    rows.delete(report.id);
    if (!row) continue;
    if (row.attempts !== report.attempts) ledger.pending.set(row.id, row);
    else if ("closure" in report) ledger.close(row, report.closure, now);
    else ledger.record(row, report.attempt);
  }

  ledger.closeRetriesOfDisabled(now);

  await db.insertAll("queue", [...ledger.pending.values()]);
  await db.insertAll("deliveries", ledger.finished);
  await db.insertAll("attempts", ledger.attempts);
  await appendTallies(db, ledger.tallies, now);
  for (const target of ledger.changed.values()) await recordHealth(db, target, now);
  await raiseNotices(db, ledger.notices, now);

  return reports.map(({ id, endpoint_id }) => {
    const lane = lanes.get(endpoint_id);
    return lane && { version: lane.version, due_at: ledger.pending.get(id)?.due_at };
  });
}

async function lockOwnedLanes(db: Db, node: string, ids: string[]) {
  const owned = db.sql
    .selectFrom("lanes")
    .innerJoin("endpoints", "endpoints.id", "lanes.endpoint_id")
    .select(["endpoint_id", "version", "failing_since"])
    .where(db.oneOf("endpoint_id", ids))
    .where("owner", "=", node)
    .orderBy("endpoint_id");
  return indexBy(await db.lock(owned, "lanes", "key share").execute(), (lane) => lane.endpoint_id);
}
