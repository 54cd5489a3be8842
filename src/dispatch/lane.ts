// What a node keeps in memory of a lane that it owns.
//
// A delivery is *held* from when it enters memory, by a publish or a read of the queue, until its
// settle returns: first waiting, then on the wire, then being recorded. The stored queue has it all
// that time, and so a read must leave out what is held, and what was let go while the read ran.

import type { Credentials } from "../rules/credentials.ts";
import { SECOND } from "../rules/duration.ts";
import type { Outcome } from "../rules/outcome.ts";
import type { WindowRow } from "../store/db.ts";
import type { LaneRequest } from "../store/queue/read-lanes.ts";
import type { Target } from "../store/queue/targets.ts";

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
  /** When the stored queue next has something that is not held. */
  dueAt = 0;
  /** Something has happened since the last review. */
  active = true;
  inFlight = 0;
  /** Reviews that it has stayed busy through. */
  age = 0;

  #target: OpenTarget | undefined;
  /** The newest version that anything has told of. */
  #version = 0;
  #owned = true;
  /** On its way to another node: it finishes what is on the wire, and starts nothing. */
  #leaving = false;
  #lastDurationMs = Infinity;
  #answered: boolean | undefined;
  #waiting: Job[] = [];
  readonly #held = new Set<string>();
  /** Set while a read runs. */
  #letGo: Set<string> | undefined;
  #readAt = 0;
  #checkWanted = false;
  #window = SMALLEST_WINDOW;
  /** Falls below `max_concurrency` while the endpoint times out. */
  #concurrency = Infinity;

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
    return this.#held.size === 0 && !this.#letGo;
  }

  /** Worth moving to another node, and quick to drain. */
  get isMovable(): boolean {
    return this.#owned && this.age >= 2 && this.#lastDurationMs < QUICK_MS;
  }

  /** The delivery to start next, if the endpoint's own limits allow one. */
  get next(): Job | undefined {
    const limit = Math.min(this.#concurrency, this.target?.max_concurrency ?? 0);
    return this.inFlight < limit ? this.#waiting[0] : undefined;
  }

  /** Its last attempt was answered; or nothing speaks against it, and this is one delivery that has just come due. */
  isLikelyToAnswer(job: Job, now: number): boolean {
    return (
      this.#answered ?? (this.inFlight === 0 && !this.#target?.failing_since && now - job.due_at < SECOND)
    );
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
    const isBehind = this.dueAt <= now && this.#readAt > 0;
    if (isBehind || this.#waiting.length >= LARGEST_WINDOW || this.#held.size >= MOST_HELD) this.dueAt = 0;
    else this.#hold(job);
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
    if (this.#letGo || !this.#owned || this.#leaving) return undefined;
    const hasRoom = this.#waiting.length <= this.#window / 2 && this.#held.size < MOST_HELD;
    const needsTarget = !this.target && this.#waiting.length > 0;
    if (!(hasRoom && (this.dueAt <= now || this.#checkWanted)) && !needsTarget) return undefined;

    this.#letGo = new Set();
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
    const letGo = this.#letGo;
    this.#letGo = undefined;
    // A lane is released between retries, and forgets its timeouts. So a failing one starts as if after one.
    if (!this.#target && reading?.target?.failing_since) this.#slowDown(reading.target);
    this.#target = reading?.target ?? this.#target;
    if (!reading || !this.#target) {
      this.disown();
      return;
    }

    const { epoch } = this.#target;
    const later = reading.window.find((job) => job.due_at > now && job.epoch >= epoch);
    for (const job of reading.window) {
      if (job === later) break;
      if (!this.#held.has(job.id) && !letGo?.has(job.id) && !isExpected(job)) this.#hold(job);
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
  beginAttempt(): void {
    this.#waiting.shift();
    this.inFlight++;
  }

  /** Each timeout halves the concurrency, and each answer wins one slot back. */
  endAttempt(outcome: Outcome | undefined): void {
    if (outcome?.error === "timeout") this.#slowDown(this.#target);
    else if (outcome) this.#concurrency++;
    this.#lastDurationMs = outcome?.duration_ms ?? Infinity;
    if (outcome) this.#answered = outcome.error !== "timeout";
    this.inFlight--;
  }

  letGo(job: Job): void {
    this.#held.delete(job.id);
    this.#letGo?.add(job.id);
  }

  #slowDown(target: Target | undefined): void {
    this.#concurrency = Math.ceil(Math.min(this.#concurrency, target?.max_concurrency ?? 1) / 2);
    this.#window = SMALLEST_WINDOW;
  }

  #dropWaiting(): void {
    for (const job of this.#waiting.splice(0)) this.letGo(job);
  }

  #hold(job: Job): void {
    if (this.#leaving) return;
    this.#held.add(job.id);
    this.#waiting.push(job);
  }
}
