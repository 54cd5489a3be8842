// What a node keeps in memory of a lane that it owns.
//
// A delivery is *held* from when it enters memory, by a publish or a read of the queue, until its
// settle returns: first waiting, then on the wire, then being recorded. The stored queue has it all
// that time, and so a read must leave out what is held, and what was let go while the read ran.

import type { Credentials } from "../rules/credentials.ts";
import { type Outcome, succeeded } from "../rules/outcome.ts";
import type { WindowRow } from "../store/db.ts";
import type { LaneRequest } from "../store/queue/read-lanes.ts";
import type { Target } from "../store/queue/targets.ts";
import { Pace } from "./pace.ts";

export type Job = WindowRow;

export type OpenTarget = Target & {
  /** Undefined if this node lacks the encryption key. */
  opened: Credentials | undefined;
};

/** A window starts small, so that a thousand stuck lanes cost little, and doubles as the lane uses it up. */
const SMALLEST_WINDOW = 16;
const LARGEST_WINDOW = 256;

/** Outcomes that storage has not taken yet count too, so sending stops when recording does. */
const MOST_HELD = 1000;

/** A lane whose attempts take longer would pause noticeably if it were drained to be moved. */
export const QUICK_MS = 500;

export class Lane {
  readonly endpointId: string;
  readonly account: string;
  readonly pace = new Pace();
  /** When the stored queue next has something that is not held. */
  dueAt = 0;
  /** Something has happened since the last review. */
  active = true;
  /** Reviews that it has stayed busy through. */
  age = 0;

  #target: OpenTarget | undefined;
  /** The newest version that anything has told of. */
  #version = 0;
  #owned = true;
  /** On its way to another node: it finishes what is on the wire, and starts nothing. */
  #leaving = false;
  #waiting: Job[] = [];
  readonly #held = new Set<string>();
  /** Set while a read runs. */
  #read: { letGo: Set<string>; isSpoilt: boolean } | undefined;
  #readAt = 0;
  #checkWanted = false;
  #window = SMALLEST_WINDOW;
  /** In an ordered lane, deliveries that did not succeed and are not recorded yet. */
  readonly #holdingUp = new Set<string>();

  constructor(endpointId: string, account: string) {
    this.endpointId = endpointId;
    this.account = account;
  }

  /** The settings, unless they are known to be out of date. */
  get target(): OpenTarget | undefined {
    return this.#target && this.#target.version >= this.#version ? this.#target : undefined;
  }

  get isOwned(): boolean {
    return this.#owned;
  }

  get isIdle(): boolean {
    return this.#held.size === 0 && !this.#read;
  }

  /** Worth moving to another node, and quick to drain. */
  get isMovable(): boolean {
    return this.age >= 2 && this.target?.rate_limit === null && this.pace.lastDurationMs < QUICK_MS;
  }

  /** The delivery to start next, if the endpoint's own limits allow one. */
  next(now: number): Job | undefined {
    const { target } = this;
    return target && this.#holdingUp.size === 0 && this.pace.allows(target, now)
      ? this.#waiting[0]
      : undefined;
  }

  /** When time alone will give the lane something to do. */
  alarmTime(now: number): number {
    const nextStartAt = this.#waiting.length > 0 ? this.pace.nextStartAt : 0;
    return Math.min(this.dueAt > now ? this.dueAt : Infinity, nextStartAt > now ? nextStartAt : Infinity);
  }

  /** Notes news from storage: that the node owns the lane, at this version, with work due at this time. */
  hear(version: number, dueAt = Infinity): void {
    this.noteVersion(version);
    this.dueAt = Math.min(this.dueAt, dueAt);
    this.#owned = true;
    this.active = true;
  }

  /** Another node may have the lane now, or the endpoint is deleted. */
  disown(): void {
    this.#dropWaiting();
    this.#target = undefined;
    this.#owned = false;
    this.dueAt = Infinity;
  }

  leave(): void {
    this.#leaving = true;
    this.#dropWaiting();
  }

  /** Ends `leave`, whether or not the lane went. */
  stay(): void {
    this.#leaving = false;
    this.age = 0;
  }

  /** Takes a fresh delivery from a publish, unless older ones in storage should go first or there is no room. */
  offer(job: Job, now: number): void {
    const isBehind = (this.dueAt <= now && this.#readAt > 0) || this.#target?.ordered;
    if (isBehind || this.#waiting.length >= LARGEST_WINDOW || this.#held.size >= MOST_HELD) this.dueAt = 0;
    else if (!this.#held.has(job.id)) this.#hold(job);
  }

  /** Asks for a read, unless there has been one since `time`. This makes up for lost wake-ups. */
  checkUnlessReadSince(time: number): void {
    if (this.#readAt <= time) this.#checkWanted = true;
  }

  noteVersion(version: number): void {
    this.#version = Math.max(this.#version, version);
  }

  /** Starts a read of the stored queue, if one is called for. `endRead` must follow. */
  beginRead(now: number): LaneRequest | undefined {
    if (this.#read || !this.#owned || this.#leaving) return undefined;
    const hasRoom = this.#waiting.length <= this.#window / 2 && this.#held.size < MOST_HELD;
    const needsTarget = !this.target && this.#waiting.length > 0;
    if (!(hasRoom && (this.dueAt <= now || this.#checkWanted)) && !needsTarget) return undefined;

    this.#read = { letGo: new Set(), isSpoilt: false };
    this.#checkWanted = false;
    this.#readAt = now;
    if (hasRoom) this.dueAt = Infinity;
    const limit = hasRoom ? this.#held.size + this.#window : 0;
    return { endpoint_id: this.endpointId, limit, version: this.#target?.version };
  }

  /** Takes in what was read. `isExpected` picks out deliveries that a publish is about to offer. */
  endRead(
    { limit }: LaneRequest,
    reading: { window: Job[]; target: OpenTarget | undefined } | undefined,
    isExpected: (job: Job) => boolean,
    now: number,
  ): void {
    const read = this.#read;
    this.#read = undefined;
    // What was handed over before the lane was known to be ordered may be out of turn.
    if (reading?.target?.ordered && !this.#target?.ordered) this.#dropWaiting();
    // A lane is released between retries, and forgets its timeouts. So a failing one starts as if after one.
    if (!this.#target && reading?.target?.failing_since) this.pace.slowDown(reading.target);
    this.#target = reading?.target ?? this.#target;
    if (!reading || !this.#target) {
      this.disown();
      return;
    }
    if (!read || read.isSpoilt) return;

    const { epoch, ordered } = this.#target;
    const later = reading.window.find((job) => job.due_at > now && job.epoch >= epoch);
    for (const job of reading.window) {
      if (job === later) break;
      if (this.#held.has(job.id) || read.letGo.has(job.id)) continue;
      if (ordered || !isExpected(job)) this.#hold(job);
    }
    const mayHaveMore = !later && limit > 0 && reading.window.length === limit;
    this.dueAt = Math.min(this.dueAt, mayHaveMore ? 0 : (later?.due_at ?? Infinity));
    if (mayHaveMore) this.#window = Math.min(this.#window * 2, LARGEST_WINDOW);
  }

  /** Removes the waiting deliveries that `wanted` picks. They stay held. */
  takeWaiting(wanted: (job: Job) => unknown): Job[] {
    const taken = this.#waiting.filter(wanted);
    if (taken.length > 0) this.#waiting = this.#waiting.filter((job) => !wanted(job));
    return taken;
  }

  /** `next` goes on the wire. */
  beginAttempt(job: Job): void {
    this.#waiting.shift();
    this.pace.begin(job.id);
  }

  /** `outcome` is undefined if nothing was sent. */
  endAttempt(job: Job, outcome: Outcome | undefined): void {
    this.pace.end(job.id, outcome, this.#target);
    if (outcome?.error === "timeout") this.#window = SMALLEST_WINDOW;
    // After a success the next may go at once: should the record be lost, they are sent again in the same order.
    const mayBeOrdered = this.#target?.ordered ?? true;
    if (mayBeOrdered && !(outcome && succeeded(outcome))) this.#holdingUp.add(job.id);
  }

  letGo(job: Job): void {
    this.#held.delete(job.id);
    this.#read?.letGo.add(job.id);
    // Storage now knows whether it is still the head of the line.
    if (this.#holdingUp.delete(job.id)) this.#dropWaiting();
  }

  /** They are read again. A read that is under way could leave a gap before them, and so is not used. */
  #dropWaiting(): void {
    for (const job of this.#waiting.splice(0)) this.#held.delete(job.id);
    if (this.#read) this.#read.isSpoilt = true;
    this.dueAt = 0;
  }

  #hold(job: Job): void {
    if (this.#leaving) return;
    this.#held.add(job.id);
    this.#waiting.push(job);
  }
}
