// The engine's procedures over tables in memory. Each method is one transaction that commits at once, and
// follows its namesake in src/engine or src/store/queue. Delays and failures are added in connection.ts.

import type { Claimant, Handoff } from "../../src/engine/enqueue.ts";
import { Ledger } from "../../src/engine/ledger.ts";
import type { LaneReading, LaneRequest, Target } from "../../src/engine/read-lanes.ts";
import type { Report, Settlement } from "../../src/engine/settle.ts";
import { HEALTHY } from "../../src/rules/health.ts";
import { groupBy } from "../../src/runtime/collections.ts";
import type { Queued, Wakeup } from "../../src/store/db.ts";
import type { CancellationRow, EventRow, QueueRow } from "../../src/store/tables.ts";

export type Limits = Pick<Target, "max_concurrency" | "ordered" | "rate_limit">;

/** Each event goes to one endpoint, and its delivery has the same id. */
export type Event = EventRow & { endpoint_id: string };

export interface StoredLane {
  /** It is replaced and never changed, because nodes keep the one that they have read. */
  target: Target;
  owner: string | null;
  due_at: number | null;
  /** For the checks: every revision of the settings, with the elapsed time at which it was committed. */
  revisions: { at: number; target: Target }[];
}

export interface Cancelled {
  /** As it was taken from the queue. */
  row: QueueRow;
  /** With those that were recorded later. */
  attempts: number;
}

/** The due time of a paused lane. */
const NEVER = Number.MAX_SAFE_INTEGER;

export class Store {
  readonly lanes = new Map<string, StoredLane>();
  readonly queue = new Map<string, QueueRow>();
  /** In the order of their commits, each with the number of revisions that its lane had by then. */
  readonly published = new Map<string, { event: Event; revisions: number }>();
  readonly cancelled = new Map<string, Cancelled>();
  /** By delivery. One whose lane had no owner has none. */
  readonly cancellations = new Map<string, CancellationRow>();
  /** Whether the service is paused, from each of these elapsed times on. */
  readonly service = [{ at: 0, paused: false }];
  /** The nodes that were given up for dead. */
  readonly reaped = new Set<string>();
  /** Whoever runs a transaction takes these, and sends them. */
  readonly wakeups: Wakeup[] = [];
  /** Leases run on the database's own time, which does not step with the nodes' time of day. */
  readonly #nodes = new Map<string, { expiresAt: number; stopping: boolean }>();
  /** By paused endpoint, the time of day at which it was paused. */
  readonly #pausedAt = new Map<string, number>();

  get isServicePaused(): boolean {
    return this.service.at(-1)?.paused === true;
  }

  lane(id: string): StoredLane {
    const lane = this.lanes.get(id);
    if (!lane) throw new Error(`There is no lane ${id}`);
    return lane;
  }

  /** A lane's queue in the order in which it is read. */
  rowsOf(id: string): QueueRow[] {
    return [...this.queue.values()]
      .filter((row) => row.endpoint_id === id)
      .sort((a, b) => a.epoch - b.epoch || a.turn - b.turn || a.due_at - b.due_at || (a.id < b.id ? -1 : 1));
  }

  // Endpoints

  createEndpoint(target: Target): void {
    this.lanes.set(target.id, { target, owner: null, due_at: null, revisions: [{ at: 0, target }] });
  }

  edit(id: string, changes: Partial<Limits>): void {
    const lane = this.lane(id);
    if (lane.target.ordered && changes.ordered === false) {
      for (const row of this.rowsOf(id)) this.queue.set(row.id, { ...row, turn: lane.target.turn });
      this.#bringForward(lane);
    }
    this.#revise(lane, changes);
  }

  disable(id: string): void {
    const lane = this.lane(id);
    this.#bringForward(lane);
    this.#revise(lane, { disabled_reason: "manual", epoch: lane.target.epoch + 1 });
  }

  enable(id: string): void {
    this.#revise(this.lane(id), HEALTHY);
  }

  setVersion(id: string, version: number): void {
    const lane = this.lane(id);
    lane.target = { ...lane.target, version };
  }

  // Pauses

  setPause(id: string, paused: boolean): void {
    const lane = this.lane(id);
    if (lane.target.paused === paused) return;
    if (paused) this.#pausedAt.set(id, Date.now());
    else this.#pausedAt.delete(id);
    this.#bringForward(lane);
    this.#revise(lane, { paused });
  }

  putService(paused: boolean): void {
    this.service.push({ at: performance.now(), paused });
  }

  // Deliveries

  publish(events: Event[], claimant: Claimant): { handoffs: Handoff[] } {
    const handoffs: Handoff[] = [];
    for (const [id, own] of groupBy(events, (event) => event.endpoint_id)) {
      const lane = this.lane(id);
      if (lane.target.disabled_reason) continue;
      const rows = own.map((event) => this.#enqueue(lane, event));
      if (lane.target.ordered || !lane.owner) {
        lane.due_at = Math.min(lane.due_at ?? Infinity, ...rows.map((row) => row.due_at));
        lane.owner ??= claimant.claim ? claimant.node : null;
      }
      const { owner, ...news } = newsOf(lane);
      if (owner === claimant.node)
        handoffs.push({
          ...news,
          deliveries: lane.target.ordered
            ? undefined
            : rows.map((row) => ({ ...row, version: news.version })),
        });
      else this.wakeups.push(newsOf(lane));
    }
    return { handoffs };
  }

  /** The first statement of `readLanes`. Others can commit before the rest of it. */
  readWindows(requests: LaneRequest[]): Queued[] {
    return requests.flatMap(({ endpoint_id, limit }) =>
      this.rowsOf(endpoint_id)
        .slice(0, limit)
        .map((row) => ({ ...row, version: this.lane(endpoint_id).target.version })),
    );
  }

  readLanes(node: string, requests: LaneRequest[], windows: Queued[]): (LaneReading | undefined)[] {
    return requests.map(({ endpoint_id, version }) => {
      const { owner, target } = this.lane(endpoint_id);
      if (owner !== node) return undefined;
      const window = windows.filter((row) => row.endpoint_id === endpoint_id);
      return { window, target: version === target.version ? undefined : target };
    });
  }

  readEvents(ids: string[]): Event[] {
    return ids.flatMap((id) => this.published.get(id)?.event ?? []);
  }

  settle(node: string, reports: Report[], now: number): (Settlement | undefined)[] {
    const targets = new Map(this.#ownedBy(node).map(({ target }) => [target.id, target]));
    const ledger = new Ledger(targets);
    for (const report of reports) {
      if (!targets.has(report.endpoint_id)) continue;
      const cancelled = this.cancelled.get(report.id);
      if (cancelled?.attempts === report.attempts && "attempt" in report) cancelled.attempts++;
      const row = this.queue.get(report.id);
      if (!row) continue;
      this.queue.delete(row.id);
      if (row.attempts !== report.attempts) ledger.pending.set(row.id, row);
      else if ("closure" in report) ledger.close(row, report.closure, now);
      else ledger.record(row, report.attempt);
    }
    ledger.closeRetriesOfDisabled(now);
    for (const row of ledger.pending.values()) this.queue.set(row.id, row);
    for (const target of ledger.changed.values()) {
      this.lane(target.id).target = target;
      if (target.disabled_reason) this.disable(target.id);
    }
    return reports.map(({ id, endpoint_id }) => {
      const target = targets.get(endpoint_id);
      return target && { version: target.version, due_at: ledger.pending.get(id)?.due_at };
    });
  }

  cancelDelivery(row: QueueRow): void {
    const { id, endpoint_id, attempts } = row;
    const lane = this.lane(endpoint_id);
    this.queue.delete(id);
    this.cancelled.set(id, { row, attempts });
    this.#bringForward(lane);
    this.#revise(lane, {});
    if (!lane.owner) return;
    const question = {
      delivery_id: id,
      endpoint_id,
      attempts,
      node: lane.owner,
      version: lane.target.version,
    };
    this.cancellations.set(id, { ...question, on_the_wire: null });
  }

  // The lookout

  lookOut(node: string, since: number) {
    return {
      isServicePaused: this.isServicePaused,
      newPauses: [...this.#pausedAt].flatMap(([id, at]) => (at > since ? newsOf(this.lane(id)) : [])),
      cancellations: this.unansweredCancellations(node),
    };
  }

  unansweredCancellations(node: string): CancellationRow[] {
    return [...this.cancellations.values()].filter((each) => each.node === node && each.on_the_wire === null);
  }

  answerCancellations(ids: string[], underWay: string[]): void {
    for (const id of ids) {
      const question = this.cancellations.get(id);
      if (question?.on_the_wire !== null) continue;
      const wasRecorded = this.cancelled.get(id)?.attempts !== question.attempts;
      this.cancellations.set(id, { ...question, on_the_wire: underWay.includes(id) || wasRecorded });
    }
  }

  // Ownership

  claimLanes(node: string, horizon: number): Wakeup[] {
    const due = this.#ownedBy(null).filter((lane) => (lane.due_at ?? Infinity) <= horizon);
    for (const lane of due) lane.owner = node;
    return due.map(newsOf);
  }

  ownedLanes(node: string): Wakeup[] {
    return this.#ownedBy(node).map(newsOf);
  }

  releaseLanes(node: string, idle: Map<string, number>, horizon: number): string[] {
    const ids = [...idle.keys()];
    for (const lane of this.#ownedBy(node, ids)) {
      if (lane.target.version !== idle.get(lane.target.id)) continue;
      const dueAt = this.nextDue(lane);
      if (dueAt !== null && dueAt <= horizon) continue;
      lane.owner = null;
      lane.due_at = dueAt;
    }
    return this.#ownedBy(node, ids).map((lane) => lane.target.id);
  }

  passLanes(node: string, ids: string[], to: string | null): void {
    for (const lane of this.#ownedBy(node, ids)) this.#give(lane, to);
  }

  /** When the head of the lane's queue is due, or null if the queue is empty. */
  nextDue({ target }: StoredLane): number | null {
    const [head] = this.rowsOf(target.id);
    if (!head) return null;
    if (head.epoch < target.epoch) return 0;
    if (target.paused) return NEVER;
    return head.attempts === 0 ? 0 : head.due_at;
  }

  // Leases

  joinNodes(node: string, leaseMs: number): void {
    this.#nodes.set(node, { expiresAt: performance.now() + leaseMs, stopping: false });
  }

  renewLease(node: string, leaseMs: number): boolean {
    const lease = this.#nodes.get(node);
    if (lease) lease.expiresAt = performance.now() + leaseMs;
    return lease !== undefined;
  }

  markStopping(node: string): void {
    const lease = this.#nodes.get(node);
    if (lease) lease.stopping = true;
  }

  nodeLoads(leftMs: number): Map<string, number> {
    const able = [...this.#nodes].filter(
      ([, lease]) => !lease.stopping && lease.expiresAt > performance.now() + leftMs,
    );
    return new Map(able.map(([node]) => [node, this.#ownedBy(node).length]));
  }

  leaveNodes(node: string): void {
    this.#nodes.delete(node);
    this.freeOrphanedLanes();
  }

  reapNodes(): void {
    for (const [node, lease] of this.#nodes) {
      if (lease.expiresAt >= performance.now()) continue;
      this.#nodes.delete(node);
      this.reaped.add(node);
    }
    this.freeOrphanedLanes();
  }

  freeOrphanedLanes(): void {
    for (const lane of this.lanes.values()) {
      if (lane.owner && !this.#nodes.has(lane.owner)) this.#give(lane, null);
    }
  }

  #ownedBy(node: string | null, among = [...this.lanes.keys()]): StoredLane[] {
    return among.map((id) => this.lane(id)).filter((lane) => lane.owner === node);
  }

  #give(lane: StoredLane, owner: string | null): void {
    lane.owner = owner;
    this.wakeups.push(newsOf(lane));
  }

  #bringForward(lane: StoredLane): void {
    if (lane.due_at !== null) lane.due_at = Math.min(lane.due_at, Date.now());
  }

  #revise(lane: StoredLane, changes: Partial<Target>): void {
    lane.target = { ...lane.target, ...changes, version: lane.target.version + 1 };
    lane.revisions.push({ at: performance.now(), target: lane.target });
    if (lane.due_at !== null) this.wakeups.push(newsOf(lane));
  }

  #enqueue(lane: StoredLane, event: Event): QueueRow {
    if (lane.target.ordered) lane.target = { ...lane.target, turn: lane.target.turn + 1 };
    const { id, account, endpoint_id, module, created_at } = event;
    const row = {
      id,
      account,
      endpoint_id,
      event_id: id,
      event_type: event.type,
      module,
      size: event.data.length,
      retry_number: 0,
      attempts: 0,
      epoch: lane.target.epoch,
      turn: lane.target.turn,
      due_at: created_at,
      created_at,
      updated_at: created_at,
    };
    this.queue.set(id, row);
    this.published.set(id, { event, revisions: lane.revisions.length });
    return row;
  }
}

function newsOf({ target, owner }: StoredLane): Wakeup {
  return { endpoint_id: target.id, account: target.account, version: target.version, owner };
}
