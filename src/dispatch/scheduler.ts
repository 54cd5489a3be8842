// Moves deliveries through the lanes that this node owns: read, take a slot, attempt, record.
// Whatever changes a lane calls `advance`, which does the next thing that the lane allows.

import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type { Activity } from "../metrics/activity.ts";
import { closureFor } from "../rules/closures.ts";
import { SECOND } from "../rules/duration.ts";
import type { Attempt, Outcome } from "../rules/outcome.ts";
import type { Clock } from "../runtime/clock.ts";
import { FairQueue } from "../runtime/fair-queue.ts";
import { Grouper } from "../runtime/grouper.ts";
import type { Keyring } from "../runtime/keyring.ts";
import type { Sender } from "../sending/sender.ts";
import type { LaneReading, LaneRequest } from "../store/queue/read-lanes.ts";
import type { Report, Result } from "../store/queue/settle.ts";
import type { Target } from "../store/queue/targets.ts";
import type { Store } from "../store/store.ts";
import { attempt } from "./attempt.ts";
import type { Job, Lane, OpenTarget } from "./lane.ts";
import type { Lease } from "./lease.ts";
import { Payloads } from "./payloads.ts";
import { Ramp } from "./ramp.ts";
import { Recorder, STORAGE_RETRY_MS } from "./recorder.ts";
import { Slots } from "./slots.ts";

export interface DispatchServices {
  store: Store;
  sender: Sender;
  keyring: Keyring;
  clock: Clock;
  log: Logger;
  activity: Activity;
}

/** Then the event loop gets a turn. Publishes go to storage sooner, and the rest is sent while they are written. */
const STARTS_PER_TURN = 8;

/** Rows in one read of many lanes: a few milliseconds of work. */
const ROWS_PER_READ = 1000;

/** Returns a slot. `outcome` is undefined if nothing was sent. */
type GiveBack = (outcome: Outcome | undefined) => void;

export class Scheduler {
  readonly slots = new Slots();
  readonly payloads: Payloads;
  /** Events whose publish has not returned yet, although a read may already see their deliveries. */
  readonly expected = new Set<string>();

  readonly #services: DispatchServices;
  readonly #lease: Lease;
  readonly #recorder: Recorder;
  readonly #reads: Grouper<LaneRequest, LaneReading | undefined>;
  readonly #ready = new FairQueue<Lane>();
  /** Lanes that got no slot, and have no attempt of their own whose end would wake them. */
  readonly #starved = new FairQueue<Lane>();
  readonly #ramp = new Ramp<Lane>((lane) => this.advance(lane));
  readonly #alarms = new Map<Lane, { time: number; cancel(): void }>();
  readonly #tasks = new Set<Promise<void>>();
  #turnQueued = false;
  #stopped = false;

  constructor(services: DispatchServices, lease: Lease) {
    this.#services = services;
    this.#lease = lease;
    this.payloads = new Payloads(services.store);
    this.#recorder = new Recorder(services, lease);
    this.#reads = new Grouper({
      capacity: ROWS_PER_READ,
      weigh: (request) => request.limit + 4,
      run: async (requests) => {
        const { node } = lease;
        const readings = await services.store.readLanes(node, requests);
        return node === lease.node ? readings : readings.map(() => undefined);
      },
    });
  }

  advance(lane: Lane): void {
    if (this.#stopped) return;
    const now = this.#services.clock.now();
    const request = lane.beginRead(now);
    if (request) this.#track(this.#read(lane, request));
    this.#setAlarm(lane, lane.dueAt > now ? lane.dueAt : Infinity);
    if (lane.next) this.#ready.push(lane.account, lane);
    if (!this.#ready.isEmpty && !this.#turnQueued) {
      this.#turnQueued = true;
      setImmediate(() => this.#takeTurns());
    }
  }

  forget(lane: Lane): void {
    lane.disown();
    this.#setAlarm(lane, Infinity);
  }

  /** Starts nothing more, and waits until what is on the wire is recorded. */
  async stop(): Promise<void> {
    this.#stopped = true;
    for (const alarm of this.#alarms.values()) alarm.cancel();
    this.#recorder.giveUpAfter(20 * SECOND);
    while (this.#tasks.size > 0) await Promise.all(this.#tasks);
  }

  #takeTurns(): void {
    for (let turns = 0; turns < STARTS_PER_TURN && !this.#stopped; turns++) {
      const lane = this.#ready.shift();
      if (!lane) break;
      const job = lane.next;
      if (!job || !this.#lease.isValid) continue;
      const giveBack = this.#takeSlot(lane, job);
      if (!giveBack) continue;
      lane.beginAttempt();
      this.#services.activity.attemptsInFlight++;
      this.#track(this.#deliver(lane, job, giveBack));
      this.advance(lane);
    }
    this.#turnQueued = !this.#ready.isEmpty && !this.#stopped;
    if (this.#turnQueued) setImmediate(() => this.#takeTurns());
  }

  /** If there is none to be had, something will wake the lane. */
  #takeSlot(lane: Lane, job: Job): GiveBack | undefined {
    const giveBack = this.slots.take(lane, job.size);
    if (!giveBack) {
      if (lane.inFlight === 0) this.#starved.push(lane.account, lane);
      return undefined;
    }
    if (lane.isLikelyToAnswer(job, this.#services.clock.now())) return giveBack;
    if (!this.#ramp.admit(lane)) return void giveBack();
    return (outcome) => {
      giveBack();
      if (outcome?.error !== "timeout") this.#ramp.giveBack(lane.account);
    };
  }

  async #read(lane: Lane, request: LaneRequest): Promise<void> {
    const isExpected = (job: Job) => this.expected.has(job.event_id);
    try {
      const reading = await this.#reads.call(lane.account, request);
      const target = reading?.target && this.#open(reading.target);
      lane.endRead(request, reading && { ...reading, target }, isExpected, this.#services.clock.now());
    } catch {
      // The next review that reaches storage takes the lane up again, and one that does not says why.
      lane.endRead(request, undefined, isExpected, this.#services.clock.now());
    }
    // Closing needs no slot, so it does not wait behind attempts that hang.
    const { target } = lane;
    for (const job of target ? lane.takeWaiting((job) => closureFor(target, job)) : []) {
      this.#track(this.#deliver(lane, job));
    }
    this.advance(lane);
  }

  /** Closes the delivery or, with the slot that `giveBack` returns, attempts it. */
  async #deliver(lane: Lane, job: Job, giveBack?: GiveBack): Promise<void> {
    const result = await this.#tryOnce(lane, job);
    if (giveBack) {
      const outcome = result && "attempt" in result ? result.attempt.outcome : undefined;
      giveBack(outcome);
      this.#services.activity.attemptsInFlight--;
      lane.endAttempt(outcome);
      const starved = this.#starved.shift();
      if (starved) this.advance(starved);
      this.advance(lane);
    }

    if (result) {
      this.#services.activity.count(job, result);
      const report: Report = { id: job.id, endpoint_id: job.endpoint_id, attempts: job.attempts, ...result };
      const settlement = await this.#recorder.record(lane.account, report).catch(() => undefined);
      if (settlement) lane.hear(settlement.version, settlement.due_at);
      else lane.disown();
    } else {
      lane.dueAt = 0;
    }
    lane.letGo(job);
    this.advance(lane);
  }

  /** Undefined if the delivery should be left in the queue as it is. */
  async #tryOnce(lane: Lane, job: Job): Promise<Result | undefined> {
    const closure = lane.target && closureFor(lane.target, job);
    if (closure) return { closure };
    try {
      const event = await this.payloads.of(job, lane.account);
      // Reading the event may have taken a while.
      const { target } = lane;
      if (!target || closureFor(target, job) || !this.#lease.isValid) return undefined;
      return { attempt: this.#logged(job, await attempt(this.#services, target, job.id, event)) };
    } catch (err) {
      this.#services.log.debug({ err, delivery_id: job.id }, "Could not start an attempt");
      await sleep(STORAGE_RETRY_MS);
      return undefined;
    }
  }

  #logged(job: Job, made: Attempt): Attempt {
    const { response_status_code: status, error, error_detail, duration_ms } = made.outcome;
    const level = error === "internal_error" ? "error" : "debug";
    if (!this.#services.log.isLevelEnabled(level)) return made;
    const ids = { delivery_id: job.id, endpoint_id: job.endpoint_id, event_id: job.event_id };
    this.#services.log[level]({ ...ids, status, error, error_detail, duration_ms }, "Attempt made");
    return made;
  }

  #open(target: Target): OpenTarget {
    try {
      return { ...target, opened: this.#services.keyring.open(target.credentials) };
    } catch {
      return { ...target, opened: undefined };
    }
  }

  #setAlarm(lane: Lane, time: number): void {
    const alarm = this.#alarms.get(lane);
    if ((alarm?.time ?? Infinity) === time) return;
    alarm?.cancel();
    this.#alarms.delete(lane);
    if (time === Infinity) return;
    const cancel = this.#services.clock.at(time, () => {
      this.#alarms.delete(lane);
      this.advance(lane);
    });
    this.#alarms.set(lane, { time, cancel });
  }

  #track(task: Promise<void>): void {
    this.#tasks.add(task);
    void task.then(() => this.#tasks.delete(task));
  }
}
