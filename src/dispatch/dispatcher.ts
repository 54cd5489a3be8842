// Decides which lanes this node owns. It claims lanes as they fall due, keeps them while they are
// busy, releases them once they have been idle for a while, and passes some on if it has more than
// its share. The scheduler does the sending.

import { setTimeout as sleep } from "node:timers/promises";
import { getHeapStatistics } from "node:v8";
import type { Claimant, Handoff } from "../engine/enqueue.ts";
import { MINUTE, SECOND } from "../rules/duration.ts";
import { Duty } from "../runtime/duty.ts";
import type { Wakeup } from "../store/db.ts";
import type { OwnedLane } from "../store/queue/ownership.ts";
import { surplusOf } from "./balance.ts";
import { Lane, QUICK_MS } from "./lane.ts";
import { Lease } from "./lease.ts";
import { Lookout } from "./lookout.ts";
import type { Payload } from "./payloads.ts";
import { type DispatchServices, Scheduler } from "./scheduler.ts";

/** Bounds the delay that a lost wake-up causes. Lanes are claimed this far ahead, so retries are punctual. */
const ROUND_MS = SECOND;

const LANES_PER_CLAIM = 250;
const LANES_PER_RELEASE = 250;

/** How often a lane that is leaving is checked for having drained. */
const DRAIN_CHECK_MS = 50;

/**
 * A lane with its settings, its window and a socket takes some 20 KB. Lanes beyond this stay in storage until
 * others have been released. Claims stop short of it, so that fresh events still go out during a long drain.
 */
const MOST_LANES = Math.min(getHeapStatistics().heap_size_limit / (40 * 1024), 50_000);
const MOST_CLAIMED = MOST_LANES * 0.75;

const NO_ROOM =
  "This node has been busy with as many endpoints as its memory allows for a minute, and takes up no other's retries. Add a node, or raise --max-old-space-size";

const CANNOT_LISTEN =
  "The database's pooler does not keep sessions, so this node hears of other nodes' work by polling, up to two seconds late. RELAY_DATABASE_LISTEN_URL can name a direct connection";

export class Dispatcher {
  readonly lookout: Lookout;
  readonly #services: DispatchServices;
  readonly #lease: Lease;
  readonly #scheduler: Scheduler;
  readonly #lanes = new Map<string, Lane>();
  readonly #claims: Duty;
  readonly #reviews: Duty;
  readonly #balancing: Duty;
  #stopping = false;
  #stuckAt = Infinity;

  constructor(services: DispatchServices, leaseMs?: number) {
    this.#services = services;
    // Requests that wait in the sender must not leave once another node may own their lanes.
    this.#lease = new Lease(services.engine, services.log, () => services.sender.withdraw(), leaseMs);
    this.lookout = new Lookout(services, {
      node: () => this.#lease.node,
      lanes: this.#lanes,
      advance: (lane) => this.#scheduler.advance(lane),
      goOn: () => this.#goOn(),
    });
    this.#scheduler = new Scheduler(services, this.#lease, this.lookout);
    this.#claims = new Duty({ name: "claim", everyMs: ROUND_MS, step: () => this.#claim() }, services);
    this.#reviews = new Duty({ name: "review", everyMs: ROUND_MS, step: () => this.#review() }, services);
    this.#balancing = new Duty(
      { name: "balance", everyMs: 2 * ROUND_MS, step: () => this.#balance() },
      services,
    );
  }

  async start(): Promise<void> {
    await this.lookout.start();
    await this.#lease.start((isNewNode) => {
      if (isNewNode) for (const lane of this.#lanes.values()) lane.disown();
      this.#goOn();
    });
    this.#services.engine.listen((news) => {
      if ("wakeups" in news) this.#wake(news.wakeups);
      else this.#services.log.warn(CANNOT_LISTEN);
    });
    this.#claims.start();
    this.#reviews.start();
    this.#balancing.start();
  }

  /** Finishes the attempts in flight, and hands the rest over. */
  async stop(): Promise<void> {
    this.#stopping = true;
    const drained = this.#scheduler.stop().then(() => true);
    await Promise.all([this.#claims.stop(), this.#reviews.stop(), this.#balancing.stop()]);
    // One slow attempt must not keep every other lane waiting. What fails here, the lease's end makes good.
    await this.#services.engine.markStopping(this.#lease.node).catch(() => {});
    while (!(await Promise.race([drained, sleep(DRAIN_CHECK_MS, false)]))) {
      const lanes = [...this.#lanes.values()].filter((lane) => lane.isOwned);
      for (const lane of lanes) lane.drain();
      await this.#pass(lanes, null).catch(() => {});
    }
    // Rate limits are waited out. A hold is not, since it can take a minute: the next owner gets a 429 of its own.
    const lastAt = [...this.#lanes.values()].reduce((last, lane) => Math.max(last, lane.pace.spacedUntil), 0);
    const restMs = lastAt - this.#services.clock.elapsed();
    if (restMs > 0) await sleep(restMs);
    await Promise.all([this.#lease.stop(), this.lookout.stop()]);
  }

  /** Runs a publish in this node's name, then sends from memory whatever it queued in this node's lanes. */
  async publishing<T extends { handoffs: Handoff[] }>(
    events: Payload[],
    publish: (claimant: Claimant) => Promise<T>,
  ): Promise<T> {
    const { node } = this.#lease;
    const { expected, payloads } = this.#scheduler;
    for (const event of events) expected.set(event.id, []);
    let handoffs: Handoff[] = [];
    try {
      const claim = this.#mayClaim && this.#scheduler.slots.hasRoom && this.#lanes.size < MOST_LANES;
      const result = await publish({ node, claim });
      if (node !== this.#lease.node || result.handoffs.length === 0) return result;
      for (const event of events) payloads.remember(event);
      handoffs = result.handoffs;
      this.#handOver(handoffs);
      return result;
    } finally {
      for (const event of events) this.#stopExpecting(event.id, handoffs);
    }
  }

  get #mayClaim(): boolean {
    return this.#scheduler.maySend;
  }

  /** After a time in which the node could send nothing. */
  #goOn(): void {
    for (const lane of this.#lanes.values()) this.#scheduler.advance(lane);
    this.#reviews.nudge();
    this.#claims.nudge();
  }

  #handOver(handoffs: Handoff[]): void {
    const now = this.#services.clock.now();
    for (const { deliveries, ...handoff } of handoffs) {
      const lane = this.#lane(handoff);
      lane.hear(handoff.version, deliveries ? Infinity : 0);
      for (const delivery of deliveries ?? []) lane.offer(delivery, now);
      this.#scheduler.advance(lane);
    }
  }

  /** Another node may have published the event from the outbox first. Lanes that waited for it then read again. */
  #stopExpecting(eventId: string, handoffs: Handoff[]): void {
    const lanes = this.#scheduler.expected.get(eventId) ?? [];
    this.#scheduler.expected.delete(eventId);
    for (const lane of lanes) {
      const offered = handoffs.find((handoff) => handoff.endpoint_id === lane.endpointId)?.deliveries;
      if (lane.isOwned && !offered?.some((delivery) => delivery.event_id === eventId)) this.#lookAt(lane);
    }
  }

  #wake(wakeups: Wakeup[]): void {
    for (const wakeup of wakeups) {
      if (wakeup.owner === this.#lease.node) this.#lookAt(this.#lane(wakeup), wakeup.version);
      else if (wakeup.owner === null) this.#claims.nudge();
    }
  }

  async #claim(): Promise<boolean> {
    if (!this.#mayClaim || this.#isFull()) return false;
    const { engine, clock } = this.#services;
    const claimed = await engine.claimLanes(this.#lease.node, clock.now() + ROUND_MS, LANES_PER_CLAIM);
    for (const owned of claimed) this.#lookAt(this.#lane(owned));
    return claimed.length === LANES_PER_CLAIM;
  }

  /** In a drain, lanes come and go. If none does for long, the retries of endpoints without an owner are late. */
  #isFull(): boolean {
    const now = performance.now();
    const isFull = this.#lanes.size >= MOST_CLAIMED;
    const isStuck = isFull && now > this.#stuckAt;
    if (isStuck) this.#services.log.warn({ endpoints: this.#lanes.size }, NO_ROOM);
    if (isStuck || !isFull) this.#stuckAt = now + MINUTE;
    return isFull;
  }

  async #review(): Promise<void> {
    // A claim can commit and its answer be lost, so storage has the last word on what this node owns.
    for (const owned of await this.#ownedLanes()) {
      const lane = this.#lanes.get(owned.endpoint_id);
      if (lane?.isOwned) lane.noteVersion(owned.version);
      else this.#lookAt(this.#lane(owned));
    }

    const now = this.#services.clock.now();
    const horizon = now + 2 * ROUND_MS;
    const resting: Lane[] = [];
    for (const lane of this.#lanes.values()) {
      if (this.#isAtRest(lane) && !lane.hadWork && (lane.dueAt > horizon || !lane.isOwned)) {
        resting.push(lane);
      } else {
        lane.review();
        this.#scheduler.advance(lane);
      }
    }
    while (resting.length > 0) await this.#release(resting.splice(0, LANES_PER_RELEASE), horizon);
  }

  /** An outage may have been a failover, after which a version that a lane knows can stand for other settings. */
  async #ownedLanes() {
    try {
      const owned = await this.#services.engine.ownedLanes(this.#lease.node);
      if (this.#scheduler.wasCutOff) for (const lane of this.#lanes.values()) lane.doubtTarget();
      this.#scheduler.wasCutOff = false;
      return owned;
    } catch (error) {
      this.#scheduler.wasCutOff = true;
      throw error;
    }
  }

  async #release(resting: Lane[], horizon: number): Promise<void> {
    // Some may have become busy while the lanes before them were being released.
    const lanes = resting.filter((lane) => lane.isIdle);
    const idle = new Map(lanes.map((lane) => [lane.endpointId, lane.version]));
    // A whole delivery can overtake the release, and the next owner would not know to wait after it.
    const limited = lanes.filter((lane) => lane.target?.rate_limit !== null && lane.suspend());
    const release = this.#services.engine.releaseLanes(this.#lease.node, idle, horizon).finally(() => {
      for (const lane of limited) lane.unsuspend();
    });
    const kept = new Set(await release);
    for (const lane of lanes) {
      if (kept.has(lane.endpointId)) {
        this.#lookAt(lane);
      } else if (lane.isIdle && !lane.hadWork && !lane.isLeaving) {
        // One that is busy again has been claimed again. One that is leaving is kept until its move is over,
        // or a new claim would start it afresh, and it would be passed on with attempts on the wire.
        this.#scheduler.forget(lane);
        this.#lanes.delete(lane.endpointId);
      } else {
        this.#scheduler.advance(lane);
      }
    }
    // A slow release may free lanes that the last claim would have taken.
    this.#claims.nudge();
  }

  /** Publishers claim lanes, and busy lanes are never released, so a node that gets no publishes must be given some. */
  async #balance(): Promise<void> {
    const movable = () => [...this.#lanes.values()].filter((lane) => lane.isMovable);
    if (movable().length === 0) return;
    const surplus = surplusOf(this.#lease.node, await this.#lease.loads());
    if (!surplus) return;

    // Some may have been released while the loads were read.
    let leaving = movable().slice(0, Math.min(surplus.count, LANES_PER_CLAIM));
    const chosen = leaving;
    for (const lane of leaving) lane.drain();
    try {
      for (let waited = 0; leaving.length > 0 && waited < QUICK_MS; waited += DRAIN_CHECK_MS) {
        await sleep(DRAIN_CHECK_MS);
        leaving = await this.#pass(leaving, surplus.to);
      }
    } finally {
      for (const lane of chosen) {
        lane.stay();
        if (lane.isOwned) this.#lookAt(lane);
      }
    }
  }

  /** Passes on those of the leaving lanes that have drained. Returns the others. */
  async #pass(leaving: Lane[], to: string | null): Promise<Lane[]> {
    const drained: Lane[] = [];
    const busy: Lane[] = [];
    for (const lane of leaving) (this.#isAtRest(lane) ? drained : busy).push(lane);
    // First, since the write may commit even if it seems to fail. A review takes back what did not go.
    for (const lane of drained) this.#scheduler.forget(lane);
    const ids = drained.map((lane) => lane.endpointId);
    if (ids.length > 0) await this.#services.engine.passLanes(this.#lease.node, ids, to);
    return busy;
  }

  /** Another node could take it over now, and break no rate limit or hold, of which it would not know. */
  #isAtRest({ isIdle, pace }: Lane): boolean {
    return isIdle && (this.#stopping ? pace.spacedUntil : pace.nextStartAt) <= this.#services.clock.elapsed();
  }

  #lookAt(lane: Lane, version?: number): void {
    lane.hear(version, 0);
    this.#scheduler.advance(lane);
  }

  #lane({ endpoint_id, account }: OwnedLane): Lane {
    const lane = this.#lanes.get(endpoint_id) ?? new Lane(endpoint_id, account);
    this.#lanes.set(endpoint_id, lane);
    return lane;
  }
}
