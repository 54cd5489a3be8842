// Starting a replay, and stopping one. replay.ts does its work.

import { details } from "../rules/audit.ts";
import { LIMITS } from "../rules/limits.ts";
import { Refusal } from "../rules/refusal.ts";
import type { Db } from "../store/db.ts";
import {
  countRunning,
  findReplay,
  insertReplay,
  markCancelled,
  type Replay,
} from "../store/replays/replays.ts";
import type { ReplayScope } from "../store/tables.ts";
import type { View } from "../store/view.ts";
import { audit, auditNothing } from "./audit.ts";
import { updateEndpoint } from "./endpoints.ts";

export async function createReplay(
  db: Db,
  account: string,
  scope: Omit<ReplayScope, "ceiling">,
  now: number,
) {
  if ((await countRunning(db, account)) >= LIMITS.runningReplays) {
    const most = LIMITS.runningReplays.toLocaleString("en");
    throw new Refusal(
      "rate_limited",
      `An account can have ${most} replays running. Wait for one to end, or cancel one.`,
    );
  }
  if (scope.enable && scope.endpoint_id !== null && !scope.dry_run)
    await updateEndpoint(db, scope.endpoint_id, { status: "enabled" }, now);
  const replay = await insertReplay(db, account, scope, now);
  auditReplay(db, "replay.created", replay);
  return replay;
}

/** What it has queued stays queued. */
export async function cancelReplay(db: Db, view: View, id: string, now: number): Promise<Replay | undefined> {
  const cancelled = await markCancelled(db, view, id, now);
  if (cancelled) auditReplay(db, "replay.cancelled", cancelled);
  else auditNothing(db);
  return cancelled ?? findReplay(db, view, id);
}

/** A dry run only counts, and so is as much a read as a list is. */
function auditReplay(
  db: Db,
  action: "replay.created" | "replay.cancelled",
  { id, account, scope }: Replay,
): void {
  const { endpoint_id, statuses: status, event_type, modules } = scope;
  const [since, until] = [scope.since, scope.until].map((time) =>
    time === null ? null : new Date(time).toISOString(),
  );
  const changes = details({ endpoint_id, status, event_type, since, until });
  if (scope.dry_run) auditNothing(db);
  else audit(db, { action, account, target_id: id, modules, changes });
}
