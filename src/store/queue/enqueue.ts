import { newId } from "../../rules/ids.ts";
import { indexBy } from "../../runtime/collections.ts";
import type { Db, WindowRow } from "../db.ts";
import type { EventRow, LaneRow, QueueRow } from "../tables.ts";
import { endpointIds } from "./lanes.ts";

export interface NewDelivery {
  /** Already locked, and enabled. */
  lane: LaneRow;
  event: Pick<EventRow, "id" | "type" | "module"> & { size: number };
  retryNumber: number;
}

/** A delivery in a lane that the publishing node owns, which it can therefore send from memory. */
export type Handoff = WindowRow & Pick<LaneRow, "account" | "version">;

/** The one way into the queue. With `claim`, `node` takes those of the lanes that have no owner. */
export async function enqueue(
  db: Db,
  deliveries: NewDelivery[],
  now: number,
  { node, claim }: { node?: string; claim?: boolean } = {},
): Promise<{ rows: QueueRow[]; handoffs: Handoff[] }> {
  const rows = deliveries.map(({ lane, event, retryNumber }) => ({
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
    due_at: now,
    created_at: now,
    updated_at: now,
  }));
  await db.insertAll("queue", rows);

  const lanes = indexBy(
    deliveries.map((delivery) => delivery.lane),
    (lane) => lane.endpoint_id,
  );
  const owners = await makeDue(db, [...lanes.values()], now, claim ? node : undefined);
  for (const { endpoint_id, account, version, owner } of lanes.values()) {
    const current = owners.get(endpoint_id) ?? owner;
    if (current === node) continue;
    lanes.delete(endpoint_id);
    db.wakeups.push({ endpoint_id, account, version, owner: current });
  }

  const handoffs = rows.flatMap(
    ({ id, endpoint_id, event_id, module, size, attempts, epoch, due_at, account }) => {
      const version = lanes.get(endpoint_id)?.version;
      if (version === undefined) return [];
      return { id, endpoint_id, event_id, module, size, attempts, epoch, due_at, account, version };
    },
  );
  return { rows, handoffs };
}

/** An owner looks after its own lanes' due times, so a busy lane's row is never written. Returns new owners. */
export async function makeDue(
  db: Db,
  lanes: LaneRow[],
  now: number,
  claimant?: string,
): Promise<Map<string, string | null>> {
  const unowned = lanes.filter((lane) => !lane.owner && (claimant || (lane.due_at ?? Infinity) > now));
  if (unowned.length === 0) return new Map();
  const inOrder = db.sql
    .selectFrom("lanes")
    .select("endpoint_id")
    .where(db.oneOf("endpoint_id", endpointIds(unowned)))
    .orderBy("endpoint_id");
  const updated = await db.sql
    .updateTable("lanes")
    .set((eb) => ({
      owner: eb.fn.coalesce("owner", eb.val(claimant ?? null)),
      due_at: eb.case().when("due_at", "<", now).then(eb.ref("due_at")).else(now).end(),
    }))
    .where("endpoint_id", "in", db.lock(inOrder, "lanes", "no key update"))
    .returning(["endpoint_id", "owner"])
    .execute();
  return new Map(updated.map((lane) => [lane.endpoint_id, lane.owner]));
}
