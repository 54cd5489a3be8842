// A replay walks its endpoints in id order, and for each its statuses, a stretch at a time. A stretch
// and the replay's new place are one transaction, so a restart neither skips nor repeats anything.

import { firstIdAt } from "../../rules/ids.ts";
import { firstUnread, modulesReached, reads } from "../../rules/modules.ts";
import type { SkipReason } from "../../rules/replays.ts";
import { idsOf } from "../../runtime/collections.ts";
import { catalogModules } from "../config/catalog.ts";
import { type Db, wakeupOf } from "../db.ts";
import { enqueue, makeDue } from "../queue/enqueue.ts";
import { lockLane } from "../queue/lanes.ts";
import { resendEvents } from "../queue/resend.ts";
import { readTarget, type Target } from "../queue/targets.ts";
import type { LaneRow, ReplayScope } from "../tables.ts";
import { type Candidate, readCandidates } from "./candidates.ts";
import { readMissed } from "./missed.ts";
import type { Replay } from "./replays.ts";

/** The lane is locked meanwhile, so this is how long a publish to it may wait: some milliseconds. */
const STRETCH = 250;

/** Takes one step of the running replay that has waited longest. False if there is none. */
export async function advanceReplays(db: Db, now: number, keptSince: number): Promise<boolean> {
  const running = db.sql
    .selectFrom("replays")
    .selectAll()
    .where("state", "=", "running")
    // On a node whose clock is behind, resends would get ids under the replay's ceiling.
    .where("created_at", "<=", now)
    .orderBy("updated_at")
    .limit(1);
  const replay = await db.lock(running, "replays", "update", { skipLocked: true }).executeTakeFirst();
  if (!replay) return false;

  await step(db, replay, now, keptSince);
  const { state, matched, queued, skipped, place } = replay;
  await db.sql
    .updateTable("replays")
    .set({
      state,
      matched,
      queued,
      skipped: JSON.stringify(skipped),
      place: JSON.stringify(place),
      updated_at: now,
    })
    .where("id", "=", replay.id)
    .execute();
  return true;
}

async function step(db: Db, replay: Replay, now: number, keptSince: number): Promise<void> {
  const { scope, place } = replay;
  const status = scope.statuses[place.status];
  const lane = status && (await lockLane(db, place.endpoint_id));
  const target = lane && (await readTarget(db, lane.endpoint_id));
  if (!status || !lane || !target) return moveToNextEndpoint(db, replay);

  const { event_types } = await db.sql
    .selectFrom("endpoints")
    .select("event_types")
    .where("id", "=", lane.endpoint_id)
    .executeTakeFirstOrThrow();

  const stretch = { ...place, status, limit: STRETCH };
  const { candidates, last } = await (status === "missed"
    ? readMissed(db, stretch, scope, { ...lane, event_types }, keptSince)
    : readCandidates(db, stretch, scope, keptSince));
  replay.place = last ? { ...place, after: last } : { ...place, status: place.status + 1, after: "" };

  const isPermitted =
    reads(scope.modules, "*") ||
    firstUnread(scope.modules, modulesReached(event_types, await catalogModules(db))) === undefined;
  const chosen: Candidate[] = [];
  for (const candidate of candidates.filter((each) => isInScope(each, scope))) {
    const reason = skipReason(candidate, target, isPermitted, now, keptSince);
    replay.matched++;
    if (reason) replay.skipped[reason] = (replay.skipped[reason] ?? 0) + 1;
    else chosen.push(candidate);
  }
  if (scope.dry_run || chosen.length === 0) return;

  replay.queued += chosen.length;
  if (status === "pending") await bringForward(db, lane, chosen, now);
  else if (status === "missed") await sendMissed(db, lane, chosen, now);
  else
    await resendEvents(
      db,
      lane,
      chosen.map((candidate) => candidate.event_id),
      now,
    );
}

async function moveToNextEndpoint(db: Db, replay: Replay): Promise<void> {
  const { endpoint_id: named } = replay.scope;
  const later = db.sql
    .selectFrom("endpoints")
    .select("id")
    .where("account", "=", replay.account)
    .where("id", ">", replay.place.endpoint_id)
    .orderBy("id")
    .limit(1);
  const next = await (named === null ? later : later.where("id", "=", named)).executeTakeFirst();
  if (next) replay.place = { endpoint_id: next.id, status: 0, after: "" };
  else replay.state = "done";
}

function isInScope({ event_type, module, updated_at }: Candidate, scope: ReplayScope): boolean {
  const isInTime = updated_at >= (scope.since ?? 0) && updated_at <= scope.until;
  return isInTime && (scope.event_type ?? event_type) === event_type && reads(scope.modules, module);
}

function skipReason(
  { event_id, module, due_at, epoch }: Candidate,
  target: Target,
  isPermitted: boolean,
  now: number,
  keptSince: number,
): SkipReason | undefined {
  if (!target.api_access) return "plan_feature_unavailable";
  if (!isPermitted) return "permission_missing";
  if (due_at === undefined && event_id < firstIdAt("evt", keptSince)) return "event_expired";
  // What was queued before a disabling is being closed, even if the endpoint is enabled again.
  if (target.disabled_reason || (epoch !== undefined && epoch < target.epoch)) return "endpoint_disabled";
  if (!reads(target.modules, module)) return "subscriber_access_lost";
  return due_at !== undefined && due_at <= now ? "already_due" : undefined;
}

async function sendMissed(db: Db, lane: LaneRow, missed: Candidate[], now: number): Promise<void> {
  const events = missed.map(({ event_id, event_type, module, size }) => ({
    id: event_id,
    type: event_type,
    module,
    size,
  }));
  await enqueue(
    db,
    events.map((event) => ({ lane, event, retryNumber: 0 })),
    now,
  );
}

async function bringForward(db: Db, lane: LaneRow, pending: Candidate[], now: number): Promise<void> {
  await db.sql
    .updateTable("queue")
    .set({ due_at: now })
    .where(db.oneOf("id", idsOf(pending)))
    .execute();
  await makeDue(db, [lane], now);
  db.wakeups.push(wakeupOf(lane));
}
