// Watches what receivers and storage see, and notes every broken promise. It never looks inside a dispatcher.

import type { Target } from "../../src/engine/read-lanes.ts";
import { SECOND } from "../../src/rules/duration.ts";
import { type Outcome, succeeded } from "../../src/rules/outcome.ts";
import type { QueueRow } from "../../src/store/tables.ts";
import type { Node } from "./node.ts";
import type { Store } from "./store.ts";
import { trueTimeOfDay } from "./time.ts";
import { SLOWEST_MS } from "./troubles.ts";

export type Check =
  | "owner"
  | "order"
  | "concurrency"
  | "rate"
  | "disabled"
  | "paused"
  | "cancelled"
  | "duplicate"
  | "ending"
  | "resting"
  | "spinning";

export interface Violation {
  check: Check;
  at: number;
  detail: string;
}

export interface Send {
  id: string;
  endpoint: string;
  at: number;
  node: Node;
  nodeId: string;
  /** How many attempts storage had recorded of the delivery by then. */
  attempts: number | undefined;
  /** The shortest wait before the endpoint's next request that any settings that the node may have allow. */
  spacingMs: number;
  /** Undefined while the request is open. */
  outcome?: Outcome;
}

/** A node must know of an edit once it has had this long without trouble, even if the wake-up was lost. */
const LEARNING_MS = 3 * SECOND;

/** A node that has had no trouble lately must know of a pause this soon. */
const PAUSING_MS = SECOND;

/** A start that was late may shorten the next wait by this much. */
const CATCH_UP_MS = 5;

/** A stopping node waits this long for storage, and then drops what it could not record. */
const STOP_PATIENCE_MS = 20 * SECOND;

/**
 * A node may make this many calls in a second, and some more for each delivery that it handles in that second.
 * Finding a poisoned report by halving its group takes the most.
 */
const CALLS = { idle: 40, perDelivery: 6 };

export class Checks {
  readonly violations: Violation[] = [];
  readonly sends: Send[] = [];
  readonly #store: Store;
  readonly #loads = new Map<Node, { second: number; calls: number; deliveries: Set<string> }>();

  constructor(store: Store) {
    this.#store = store;
  }

  fail(check: Check, detail: string): void {
    this.violations.push({ check, at: performance.now(), detail });
  }

  /** A request leaves a node. The caller fills in its outcome. */
  sent(node: Node, endpoint: string, id: string): Send {
    const settings = this.#settingsKnownTo(node, endpoint);
    const send: Send = {
      id,
      endpoint,
      at: performance.now(),
      node,
      nodeId: node.connection.nodeId,
      attempts: this.#rowOf(id)?.attempts,
      spacingMs: SECOND / Math.max(...settings.map((each) => each.rate_limit ?? Infinity)),
    };
    const earlier = this.sends.filter((each) => each.endpoint === endpoint);
    this.#checkOwner(send);
    this.#checkOrder(send, earlier);
    this.#checkConcurrency(send, earlier, settings);
    this.#checkRate(send, earlier);
    this.#checkEnabled(send, settings);
    this.#checkUnpaused(send);
    this.#checkUncancelled(send);
    this.#checkDuplicate(send, earlier);
    this.sends.push(send);
    this.#loadOf(node).deliveries.add(id);
    return send;
  }

  /** A node calls storage. */
  called(node: Node, name: string, deliveries: string[]): void {
    const load = this.#loadOf(node);
    for (const id of deliveries) load.deliveries.add(id);
    if (++load.calls <= CALLS.idle + CALLS.perDelivery * load.deliveries.size) return;
    this.fail("spinning", `${node.name} made ${load.calls} calls within a second, the last to ${name}`);
  }

  /** The cancelled deliveries that lack an attempt which was made, and which no fault can have lost. */
  lackingAttempts(): string[] {
    return [...this.#store.cancelled]
      .filter(([id, { row, attempts }]) => attempts === row.attempts && this.#lateSend(id))
      .map(([id]) => id);
  }

  /** The run is over, so it is known which attempts a fault may have lost. */
  ended(): void {
    for (const id of this.#store.cancelled.keys()) {
      const send = this.#isOffTheWire(id) && this.#lateSend(id);
      if (send) this.fail("cancelled", `${describe(send)} at ${send.at} ms, yet it was not on the wire`);
    }
  }

  /** Limits are counted in one node's memory, and so hold only if no other node sends. */
  #checkOwner(send: Send): void {
    if (this.#store.lane(send.endpoint).owner === send.nodeId) return;
    this.fail("owner", `${describe(send)} without owning its lane`);
  }

  /** Of the deliveries queued since the endpoint became ordered, each waits until the earlier ones are over. */
  #checkOrder(send: Send, earlier: Send[]): void {
    const { revisions, target } = this.#store.lane(send.endpoint);
    const lastUnordered = revisions.findLastIndex((each) => !each.target.ordered) + 1;
    const line = [...this.#store.published.values()]
      .filter((each) => each.event.endpoint_id === send.endpoint && each.revisions > lastUnordered)
      .map((each) => each.event.id);
    for (const id of line.slice(0, Math.max(0, line.indexOf(send.id)))) {
      if (this.#store.queue.get(id)?.epoch !== target.epoch) continue;
      const outcome = earlier.findLast((each) => each.id === id)?.outcome;
      if (!outcome || !succeeded(outcome)) this.fail("order", `${describe(send)} ahead of ${id}`);
    }
  }

  #checkConcurrency(send: Send, earlier: Send[], settings: Target[]): void {
    const most = Math.max(...settings.map((each) => (each.ordered ? 1 : each.max_concurrency)));
    const open = earlier.filter((each) => !each.outcome && each.node.state !== "killed");
    if (open.length < most) return;
    this.fail(
      "concurrency",
      `${describe(send)} beside ${open.length} open requests, with a limit of ${most}`,
    );
  }

  #checkRate(send: Send, earlier: Send[]): void {
    const last = earlier.at(-1);
    if (!last || send.at - last.at >= Math.min(last.spacingMs, send.spacingMs) - CATCH_UP_MS) return;
    this.fail("rate", `${describe(send)} only ${send.at - last.at} ms after ${describe(last)}`);
  }

  #checkEnabled(send: Send, settings: Target[]): void {
    const { revisions = 0 } = this.#store.published.get(send.id) ?? {};
    const queuedIn = this.#store.lane(send.endpoint).revisions[revisions - 1]?.target.epoch;
    if (settings.some((each) => each.epoch === queuedIn)) return;
    this.fail("disabled", `${describe(send)} long after it was disabled`);
  }

  #checkUnpaused(send: Send): void {
    const { troubles } = send.node.connection;
    const wasTroubled = troubles.hadAnySince(send.at - LEARNING_MS - SLOWEST_MS);
    const since = wasTroubled ? troubles.lastCalm(LEARNING_MS) : send.at - PAUSING_MS;
    if (inForceSince(this.#store.service, since).every((each) => each.paused))
      this.fail("paused", `${describe(send)} while the service was paused`);
    if (inForceSince(this.#store.lane(send.endpoint).revisions, since).every((each) => each.target.paused))
      this.fail("paused", `${describe(send)} while it was paused`);
  }

  #checkUncancelled(send: Send): void {
    if (this.#isOffTheWire(send.id))
      this.fail("cancelled", `${describe(send)} after the answer that it was not on the wire`);
  }

  /** Whether it is cancelled, and whoever did that has been told that it is not on the wire. */
  #isOffTheWire(id: string): boolean {
    const question = this.#store.cancellations.get(id);
    return question ? question.on_the_wire === false : this.#store.cancelled.has(id);
  }

  /** An attempt that was not in the log when its delivery was cancelled, although no fault had lost it. */
  #lateSend(id: string): Send | undefined {
    const attempts = this.#rowOf(id)?.attempts;
    return this.sends.find(
      (send) => send.id === id && send.attempts === attempts && !this.#mayBeUnrecorded(send),
    );
  }

  /** A node may make the attempt that was due when the delivery was cancelled, until it hears of that. */
  #rowOf(id: string): QueueRow | undefined {
    return this.#store.queue.get(id) ?? this.#store.cancelled.get(id)?.row;
  }

  /** A delivery may go again as a retry that is due, or if a fault kept its last attempt from being recorded. */
  #checkDuplicate(send: Send, earlier: Send[]): void {
    const last = earlier.findLast((each) => each.id === send.id);
    if (!last || this.#mayBeUnrecorded(last)) return;
    const row = this.#rowOf(send.id);
    if (!row) this.fail("duplicate", `${describe(send)} after it had ended`);
    else if (row.attempts === last.attempts)
      this.fail("duplicate", `${describe(send)}, as ${last.node.name} had`);
    else if (row.due_at > trueTimeOfDay())
      this.fail("duplicate", `${describe(send)} before its retry was due`);
  }

  #mayBeUnrecorded({ id, at, node, nodeId }: Send): boolean {
    if (node.state === "killed" || node.connection.refused.has(id)) return true;
    const lostLease = this.#store.reaped.has(nodeId) && node.connection.troubles.hadAnySince(at);
    return lostLease || node.stopTookMs >= STOP_PATIENCE_MS;
  }

  /** The endpoint's present settings, and the earlier ones that the node may be forgiven for still using. */
  #settingsKnownTo(node: Node, endpoint: string): Target[] {
    const { revisions } = this.#store.lane(endpoint);
    const since = node.connection.troubles.lastCalm(LEARNING_MS);
    return inForceSince(revisions, since).map((revision) => revision.target);
  }

  #loadOf(node: Node) {
    const second = Math.floor(performance.now() / SECOND);
    const known = this.#loads.get(node);
    const load = known?.second === second ? known : { second, calls: 0, deliveries: new Set<string>() };
    this.#loads.set(node, load);
    return load;
  }
}

function inForceSince<Revision extends { at: number }>(revisions: Revision[], since: number): Revision[] {
  const oldest = revisions.findLastIndex((revision) => revision.at < since);
  return revisions.slice(Math.max(0, oldest));
}

export function describe({ node, id, endpoint }: Send): string {
  return `${node.name} sent ${id} to ${endpoint}`;
}
