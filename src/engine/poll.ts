// A poll endpoint's deliveries stay in the queue until a cursor acknowledges them. Handing them out writes nothing, so
// every poll begins at the head, and what was not acknowledged comes again from whichever node is asked.

import { closureFor } from "../rules/closures.ts";
import { ERASED } from "../rules/erased.ts";
import { LIMITS } from "../rules/limits.ts";
import { type Cursor, type Ending, UNCOLLECTED_MS } from "../rules/polling.ts";
import { fitting, indexBy } from "../runtime/collections.ts";
import { readServicePause } from "../store/config/pauses.ts";
import type { Db } from "../store/db.ts";
import { readEvents, type StoredEvent } from "../store/log/events.ts";
import { endpointIds, holdLane, NEVER } from "../store/queue/lanes.ts";
import {
  hasEnded,
  lockDuePolled,
  readPolledQueue,
  readPollStates,
  setNextLook,
} from "../store/queue/polled.ts";
import { takeFromQueue } from "../store/queue/queue.ts";
import { readReplayed } from "../store/replays/results.ts";
import type { QueueRow } from "../store/tables.ts";
import { Ledger } from "./ledger.ts";
import { readTarget, readTargets, type Target } from "./read-lanes.ts";
import { writeLedger } from "./settle.ts";

type Pending = Awaited<ReturnType<typeof readPolledQueue>>[number];

/** One look at an account takes this many of its lanes, and closes about this many deliveries. */
const LOOK = { lanes: 50, deliveries: 250 };

export interface PollReading {
  target: Target;
  /** As it was before the queue was read; see PollState. */
  stamp: string;
  /** Undefined if the head of the queue has to be settled first. */
  page?: { events: StoredEvent[]; cursor: Cursor };
}

/** Undefined if the endpoint has been deleted. */
export async function readPoll(
  db: Db,
  id: string,
  cursor: Cursor,
  limit: number,
): Promise<PollReading | undefined> {
  // In this order, whatever the queue lacks changes the stamp, and the settings are at least as new as the deliveries.
  const [states, pending, target] = await Promise.all([
    readPollStates(db, [id]),
    readPolledQueue(db, id, LIMITS.pollEvents),
    readTarget(db, id),
  ]);
  const state = states.get(id);
  if (!state || !target) return undefined;
  const reading = { target, stamp: state.stamp };
  const isPaused = target.paused || state.isServicePaused;
  const endings = await endingsOf(db, pending, { ...target, paused: isPaused }, cursor);

  // A cursor acknowledges all before it, so a page must not step over a delivery.
  const firstEnding = pending.findIndex((delivery) => endings.has(delivery.id));
  if (firstEnding === 0) return reading;
  const ready = isPaused ? [] : pending.slice(0, firstEnding < 0 ? limit : Math.min(firstEnding, limit));
  const deliveries = fitting(ready, LIMITS.pageBytes);
  return {
    ...reading,
    page: { events: await eventsOf(db, deliveries), cursor: deliveries.at(-1) ?? cursor },
  };
}

/** An event that has been erased since the queue was read is left out. Its delivery has been cancelled. */
async function eventsOf(db: Db, deliveries: Pending[]): Promise<StoredEvent[]> {
  if (deliveries.length === 0) return [];
  const ids = deliveries.map((delivery) => delivery.event_id);
  const events = indexBy(await readEvents(db, ids), (event) => event.id);
  return ids.flatMap((id) => events.get(id) ?? []).filter(({ data }) => data !== ERASED);
}

/** Of the oldest deliveries, ends those that the cursor acknowledges, and closes those that the endpoint may not have. */
export async function settlePoll(db: Db, id: string, cursor: Cursor, now: number): Promise<Ending[]> {
  db.keepToIndexes();
  const [, pending, targets, servicePause] = await Promise.all([
    holdLane(db, id),
    readPolledQueue(db, id, LIMITS.pollEvents),
    readTargets(db, [id]),
    readServicePause(db),
  ]);
  const target = targets.get(id);
  if (!target) return [];
  const paused = target.paused || servicePause !== undefined;
  return end(db, new Ledger(targets), await endingsOf(db, pending, { ...target, paused }, cursor), now);
}

async function endingsOf(
  db: Db,
  pending: Pending[],
  target: Target,
  cursor: Cursor,
): Promise<Map<string, Ending>> {
  const covered = pending.filter(({ turn }) => turn <= cursor.turn);
  // The cursor's own delivery may have been cancelled since it was handed out.
  const isKnown = covered.length > 0 && (covered.at(-1)?.id === cursor.id || (await hasEnded(db, cursor.id)));
  const endings = closuresOf(pending, () => target);
  for (const { id } of isKnown ? covered : []) endings.set(id, "acknowledged");
  return endings;
}

/** As in any lane, access is not judged during a pause, since it may be back by the end. */
function closuresOf<Delivery extends Pick<QueueRow, "id" | "epoch" | "module">>(
  pending: Delivery[],
  targetOf: (delivery: Delivery) => Target | undefined,
): Map<string, Ending> {
  const closures = new Map<string, Ending>();
  for (const delivery of pending) {
    const target = targetOf(delivery);
    const closure = target && closureFor(target, delivery);
    if (closure && (closure === "endpoint_disabled" || !target.paused)) closures.set(delivery.id, closure);
  }
  return closures;
}

async function end(db: Db, ledger: Ledger, endings: Map<string, Ending>, now: number): Promise<Ending[]> {
  const ids = [...endings.keys()];
  const [rows, replayed] = await Promise.all([takeFromQueue(db, ids), readReplayed(db, ids)]);
  for (const row of rows) {
    const ending = endings.get(row.id) as Ending;
    if (ending === "acknowledged") ledger.acknowledge(row, now);
    else ledger.close(row, ending, now);
  }
  await writeLedger(db, ledger, replayed, now);
  return ledger.finished.map(({ closure }) => closure ?? "acknowledged");
}

/**
 * Does for some of an account's poll endpoints what cannot wait for a poll that may never come. It closes what a disabling
 * has left, and counts an old delivery at the head as a failure. Undefined if none was due.
 */
export async function lookAtPolled(db: Db, account: string, now: number): Promise<Ending[] | undefined> {
  db.keepToIndexes();
  const ids = endpointIds(await lockDuePolled(db, account, now, LOOK.lanes));
  if (ids.length === 0) return undefined;
  const limit = Math.ceil(LOOK.deliveries / ids.length);
  const [pending, targets, servicePause] = await Promise.all([
    db.readWindows(ids.map((endpoint_id) => ({ endpoint_id, limit }))),
    readTargets(db, ids),
    readServicePause(db),
  ]);
  const standingOf = (id: string) => {
    const target = targets.get(id);
    return target && servicePause ? { ...target, paused: true } : target;
  };
  const closures = closuresOf(pending, (delivery) => standingOf(delivery.endpoint_id));
  const heads = indexBy(pending.toReversed(), (delivery) => delivery.endpoint_id);
  const waiting = [...heads.values()].filter((head) => !closures.has(head.id));

  const ledger = new Ledger(targets);
  for (const { endpoint_id, due_at } of waiting) {
    const target = standingOf(endpoint_id);
    if (target && !target.paused && now - due_at >= UNCOLLECTED_MS) ledger.noteUncollected(target, now);
  }
  // A lane whose head is closed stays due. One that the ledger disables becomes so again.
  setNextLook(
    db,
    ids.filter((id) => !heads.has(id)),
    NEVER,
  );
  setNextLook(db, endpointIds(waiting), now + UNCOLLECTED_MS);
  return end(db, ledger, closures, now);
}
