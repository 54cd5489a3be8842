import type { Closure } from "../rules/closures.ts";
import { type Attempt, succeeded } from "../rules/outcome.ts";
import { distinct, groupBy, idsOf, indexBy } from "../runtime/collections.ts";
import { disableEndpoints } from "../store/config/endpoints.ts";
import type { Db } from "../store/db.ts";
import { countOneMoreAttempt, readCancelledDeliveries } from "../store/log/cancelled.ts";
import { endpointIds, lockLanes, lockOwnedLanes } from "../store/queue/lanes.ts";
import { takeFromQueue } from "../store/queue/queue.ts";
import { countReplayed, type Replayed, readReplayed } from "../store/replays/results.ts";
import { appendTallies } from "../store/stats/rollups.ts";
import type { QueueRow } from "../store/tables.ts";
import { auditRelay } from "./audit.ts";
import { disablingEntry } from "./endpoint-entries.ts";
import { Ledger } from "./ledger.ts";
import { raiseNotices } from "./notices.ts";
import { readTargets, type Target } from "./read-lanes.ts";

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

  // A success at a healthy endpoint, which is most of them, needs no settings.
  const eventful = owned.filter(
    (report) =>
      "closure" in report ||
      !succeeded(report.attempt.outcome) ||
      lanes.get(report.endpoint_id)?.failing_since,
  );
  const [taken, replayed, targets] = await Promise.all([
    takeFromQueue(db, idsOf(owned)),
    readReplayed(db, idsOf(owned)),
    readTargets(db, distinct(endpointIds(eventful))),
  ]);

  const rows = indexBy(taken, (row) => row.id);
  const ledger = new Ledger(targets);
  const unqueued = owned.filter((report) => !rows.has(report.id));
  if (unqueued.length > 0) await recordLateAttempts(db, ledger, unqueued);
  for (const report of owned) {
    const row = rows.get(report.id);
    rows.delete(report.id);
    if (!row) continue;
    if (row.attempts !== report.attempts) ledger.pending.set(row.id, row);
    else if ("closure" in report) ledger.close(row, report.closure, now);
    else ledger.record(row, report.attempt);
  }

  ledger.closeRetriesOfDisabled(now);

  await writeLedger(db, ledger, replayed, now);

  return reports.map(({ id, endpoint_id }) => {
    const lane = lanes.get(endpoint_id);
    return lane && { version: lane.version, due_at: ledger.pending.get(id)?.due_at };
  });
}

/** The ledger's deliveries have been taken from the queue, and `replayed` has those of them that a replay is waiting for. */
export async function writeLedger(db: Db, ledger: Ledger, replayed: Replayed[], now: number): Promise<void> {
  await db.insertAll("queue", [...ledger.pending.values()]);
  await db.insertAll("deliveries", ledger.finished);
  await db.insertAll("attempts", ledger.attempts);
  appendTallies(db, ledger.tallies, now);
  await countReplayed(db, replayed, ledger.finished);
  await recordHealth(db, [...ledger.changed.values()], now);
  await raiseNotices(db, ledger.notices, now);
}

/** These reports' deliveries have left the queue. They were cancelled, or else have been settled before. */
async function recordLateAttempts(db: Db, ledger: Ledger, reports: Report[]): Promise<void> {
  const byId = indexBy(reports, (report) => report.id);
  const attempted: string[] = [];
  for (const delivery of await readCancelledDeliveries(db, idsOf(reports))) {
    const report = byId.get(delivery.id);
    if (report?.attempts !== delivery.attempts || !("attempt" in report)) continue;
    ledger.recordLate(delivery, report.attempt);
    attempted.push(delivery.id);
  }
  countOneMoreAttempt(db, attempted);
}

/** However many endpoints have changed, this takes the same few statements. */
async function recordHealth(db: Db, targets: Target[], now: number): Promise<void> {
  const disabled = targets.filter((target) => target.disabled_reason);
  if (disabled.length > 0) await lockLanes(db, idsOf(disabled));
  for (const alike of groupBy(disabled, (target) => `${target.disabled_reason}`).values()) {
    const reason = alike[0]?.disabled_reason;
    if (reason) await disableEndpoints(db, idsOf(alike), reason, now);
  }
  await auditRelay(
    db,
    disabled.map((target) => disablingEntry(target, null, target.disabled_reason)),
    now,
  );
  await db.updateAll(
    "endpoints",
    targets.map(({ id, failing_since, warned, lost_module }) => ({
      id,
      failing_since,
      warned,
      lost_module,
      updated_at: now,
    })),
  );
}
