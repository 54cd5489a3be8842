// What cannot wait for a poll that may never come: closing what a disabling has left, and noticing that nobody collects.

import { type Ending, UNCOLLECTED_MS } from "../rules/polling.ts";
import { indexBy } from "../runtime/collections.ts";
import { readServicePause } from "../store/config/pauses.ts";
import type { Db } from "../store/db.ts";
import { endpointIds, NEVER } from "../store/queue/lanes.ts";
import { lockDuePolled, setDueTimes } from "../store/queue/polled.ts";
import { Ledger } from "./ledger.ts";
import { closuresOf, endDeliveries, withServicePause } from "./poll.ts";
import { readTargets } from "./read-lanes.ts";

/** One step takes this many of an account's lanes, and closes about this many deliveries. */
const STEP = { lanes: 50, deliveries: 250 };

/** A step for those of an account's poll endpoints that are due. Undefined if none was. */
export async function tendPolled(db: Db, account: string, now: number): Promise<Ending[] | undefined> {
  db.keepToIndexes();
  const ids = endpointIds(await lockDuePolled(db, account, now, STEP.lanes));
  if (ids.length === 0) return undefined;
  const limit = Math.ceil(STEP.deliveries / ids.length);
  const [pending, targets, servicePause] = await Promise.all([
    db.readWindows(ids.map((endpoint_id) => ({ endpoint_id, limit }))),
    readTargets(db, ids),
    readServicePause(db),
  ]);
  for (const [id, target] of targets) targets.set(id, withServicePause(target, servicePause !== undefined));
  const closures = closuresOf(pending, (delivery) => targets.get(delivery.endpoint_id));
  const heads = indexBy(pending.toReversed(), (delivery) => delivery.endpoint_id);
  const empty = ids.filter((id) => !heads.has(id));
  // The lanes that are neither empty nor waiting may have more to close, and so stay due.
  const waiting = [...heads.values()].filter((head) => !closures.has(head.id));

  const ledger = new Ledger(targets);
  for (const id of empty) ledger.noteCollected(id);
  for (const { endpoint_id, due_at } of waiting)
    if (now - due_at >= UNCOLLECTED_MS) ledger.noteUncollected(endpoint_id, now);
  // Before the ledger is written, since a disabling there makes its lane due again.
  setDueTimes(db, empty, NEVER);
  setDueTimes(db, endpointIds(waiting), now + UNCOLLECTED_MS);
  return endDeliveries(db, ledger, closures, now);
}
