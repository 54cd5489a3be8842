import { newId } from "../rules/ids.ts";
import { groupBy } from "../runtime/collections.ts";
import { pacer } from "../runtime/pacer.ts";
import type { Db, Queued } from "../store/db.ts";
import { endpointIds, type LockedLane, openLanes } from "../store/queue/lanes.ts";
import type { EventRow, QueueRow } from "../store/tables.ts";

export interface NewDelivery {
  /** Already locked, and enabled. */
  lane: LockedLane;
  event: Pick<EventRow, "id" | "type" | "module"> & { size: number };
  retryNumber: number;
}

/** The node that is publishing. With `claim`, it takes those of the lanes that have no owner. */
export interface Claimant {
  node: string;
  claim: boolean;
}

/** What a publish has queued in a lane that its node owns. */
export interface Handoff extends Pick<LockedLane, "endpoint_id" | "account" | "version"> {
  /** These can be sent from memory. If undefined, the owner reads them from the queue. */
  deliveries: Queued[] | undefined;
}

/** More than this would take the main thread long to receive, and most would not fit in the lanes' windows. */
const MOST_HANDED_OFF = 2000;

/** The one way into the queue. It takes one round trip at most, however many lanes there are. */
export async function enqueue(
  db: Db,
  deliveries: NewDelivery[],
  now: number,
  claimant?: Claimant,
): Promise<{ rows: QueueRow[]; handoffs: Handoff[] }> {
  const byLane = [...groupBy(deliveries, ({ lane }) => lane.endpoint_id).values()].map((own) => ({
    lane: (own[0] as NewDelivery).lane,
    own,
  }));
  const newOwner = claimant?.claim ? claimant.node : null;
  // An owner looks after its own lanes' due times, so the row of a busy lane is written only for its turns.
  const toOpen = byLane.filter(
    ({ lane }) => lane.ordered || (lane.owner === null && (newOwner || (lane.due_at ?? Infinity) > now)),
  );
  // Every ordered lane gives out as many turns as the one that needs most. A gap does no harm.
  const turns = toOpen.reduce((most, { own }) => Math.max(most, own.length), 0);
  const ids = endpointIds(toOpen.map(({ lane }) => lane));
  const opened = ids.length > 0 ? await openLanes(db, ids, now, turns, newOwner) : undefined;

  const rows: QueueRow[] = [];
  const handoffs: Handoff[] = [];
  const giveWay = pacer();
  for (const { lane, own } of byLane) {
    // This lets other transactions run on PostgreSQL, where they share the thread.
    await giveWay();
    const { endpoint_id, account, version, ordered } = lane;
    const { owner, turn } = opened?.get(endpoint_id) ?? lane;
    const queued = own.map((each, index) => rowOf(each, ordered ? turn - own.length + index + 1 : turn, now));
    rows.push(...queued);
    // An ordered lane is always read, since other nodes' deliveries may come first.
    const isFromMemory = !ordered && deliveries.length <= MOST_HANDED_OFF;
    if (owner !== claimant?.node) db.wakeups.push({ endpoint_id, account, version, owner });
    else
      handoffs.push({
        endpoint_id,
        account,
        version,
        deliveries: isFromMemory ? queued.map((row) => inMemory(row, version)) : undefined,
      });
  }
  await db.insertAll("queue", rows);
  return { rows, handoffs };
}

function rowOf({ lane, event, retryNumber }: NewDelivery, turn: number, now: number): QueueRow {
  return {
    id: newId("dlv", now),
    account: lane.account,
    endpoint_id: lane.endpoint_id,
    event_id: event.id,
    event_type: event.type,
    module: event.module,
    size: event.size,
    retry_number: retryNumber,
    attempts: 0,
    epoch: lane.epoch,
    turn,
    due_at: now,
    created_at: now,
    updated_at: now,
  };
}

function inMemory(
  { id, endpoint_id, event_id, module, size, attempts, epoch, due_at }: QueueRow,
  version: number,
): Queued {
  return { id, endpoint_id, event_id, module, size, attempts, epoch, due_at, version };
}
