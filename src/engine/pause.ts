// Pausing touches no queue row. The lanes under an endpoint's or an account's pause are revised, and their owners
// find it in their targets. The service may have any number of lanes, so each node looks out for its pause itself.

import {
  checkMayLift,
  excusedMs,
  type Pausable,
  type Pause,
  type Pauser,
  pausesOver,
  SERVICE,
  scopeOf,
} from "../rules/pauses.ts";
import {
  addPausedTime,
  deletePause,
  failingWithin,
  holdServicePause,
  readPauses,
  savePause,
} from "../store/config/pauses.ts";
import type { Db } from "../store/db.ts";
import { dueBy, reviseAccountLanes, reviseLanes } from "../store/queue/lanes.ts";
import { audit, auditNothing } from "./audit.ts";

export interface PauseChange {
  paused: boolean;
  by: Pauser;
}

export function putService(db: Db, { paused }: { paused: boolean }, now: number): Promise<void> {
  return setPause(db, SERVICE, { paused, by: "operator" }, now);
}

/** An endpoint's lane, or the account, must be locked. The operator's pause takes the place of a customer's. */
export async function setPause(db: Db, subject: Pausable, { paused, by }: PauseChange, now: number) {
  const own = (await readPauses(db, [subject])).find((pause) => scopeOf(pause) === scopeOf(subject));
  const [scope, from] = [scopeOf(subject), own?.paused_by ?? null];
  const to = paused ? (from === "operator" ? from : by) : null;
  if (to === from) return auditNothing(db);
  if (own && !to) checkMayLift(own, by);

  await revise(db, subject, now);
  if (to) savePause(db, { ...subject, paused_by: to, paused_at: now });
  else if (own && (await deletePause(db, own))) await excuseFailures(db, own, now);
  audit(db, {
    action: `${scope}.${to ? "paused" : "resumed"}`,
    account: subject.account || null,
    target_id: subject.endpoint_id || subject.account || null,
    changes: { paused_by: { from, to } },
  });
}

/** Lanes that were given up while paused have no due time that would come, so each is looked at now. */
async function revise(db: Db, { account, endpoint_id }: Pausable, now: number): Promise<void> {
  const changes = { due_at: dueBy(now) };
  if (endpoint_id) await reviseLanes(db, [endpoint_id], changes);
  else if (account) await reviseAccountLanes(db, account, changes);
}

/** An endpoint had no chance to recover while it was paused, so that time does not count toward disabling it. */
async function excuseFailures(db: Db, ended: Pause, now: number): Promise<void> {
  // Otherwise two resumes at once could each leave the time that they shared to the other.
  await holdServicePause(db);
  const failing = await failingWithin(db, ended);
  const remaining = pausesOver(await readPauses(db, failing));
  const spells = failing.map(({ account, endpoint_id, failing_since }) => {
    const paused_ms = excusedMs(ended, remaining({ account, endpoint_id }), failing_since, now);
    return { endpoint_id, failing_since, paused_ms };
  });
  await addPausedTime(db, spells);
}
