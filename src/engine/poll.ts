// A poll endpoint's deliveries stay in the queue until a cursor acknowledges them. Handing them out writes nothing, so
// every poll begins at the head, and what was not acknowledged comes again from whichever node is asked.

import { closureFor } from "../rules/closures.ts";
import { ERASED } from "../rules/erased.ts";
import { LIMITS } from "../rules/limits.ts";
import type { Cursor, Ending } from "../rules/polling.ts";
import { fitting, indexBy } from "../runtime/collections.ts";
import { readServicePause } from "../store/config/pauses.ts";
import type { Db } from "../store/db.ts";
import { readEvents, type StoredEvent } from "../store/log/events.ts";
import { holdLane } from "../store/queue/lanes.ts";
import { hasEnded, readPolledQueue, readPollStates } from "../store/queue/polled.ts";
import { takeFromQueue } from "../store/queue/queue.ts";
import { readReplayed } from "../store/replays/results.ts";
import type { QueueRow } from "../store/tables.ts";
import { Ledger } from "./ledger.ts";
import { readTarget, readTargets, type Target } from "./read-lanes.ts";
import { writeLedger } from "./settle.ts";

/** Less than a list's, since polls come back at once for more, and each thread that a page passes is held for its length. */
const PAGE_BYTES = 512 * 1024;

type Pending = Awaited<ReturnType<typeof readPolledQueue>>[number];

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
  // The order matters. An event that commits too late for the queue's read then changes the stamp, which ends a wait.
  // And the settings are at least as new as the deliveries.
  const [states, pending, target] = await Promise.all([
    readPollStates(db, [id]),
    readPolledQueue(db, id, LIMITS.pollEvents),
    readTarget(db, id),
  ]);
  const state = states.get(id);
  if (!state || !target) return undefined;
  const reading = { target, stamp: state.stamp };
  const standing = withServicePause(target, state.isServicePaused);
  const endings = await endingsOf(db, pending, standing, cursor);

  // A cursor acknowledges all before it, so a page must not step over a delivery.
  const firstEnding = pending.findIndex((delivery) => endings.has(delivery.id));
  if (firstEnding === 0) return reading;
  const ready = standing.paused
    ? []
    : pending.slice(0, firstEnding < 0 ? limit : Math.min(firstEnding, limit));
  const deliveries = fitting(ready, PAGE_BYTES);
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
  const endings = await endingsOf(db, pending, withServicePause(target, servicePause !== undefined), cursor);
  return endDeliveries(db, new Ledger(targets), endings, now);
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

/** A node heeds the service's pause by itself, so no target has it. No node sends for these lanes, so here it is added. */
export function withServicePause(target: Target, isServicePaused: boolean): Target {
  return isServicePaused ? { ...target, paused: true } : target;
}

/** As in any lane, access is not judged during a pause, since it may be back by the end. */
export function closuresOf<Delivery extends Pick<QueueRow, "id" | "epoch" | "module">>(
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

export async function endDeliveries(
  db: Db,
  ledger: Ledger,
  endings: Map<string, Ending>,
  now: number,
): Promise<Ending[]> {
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
