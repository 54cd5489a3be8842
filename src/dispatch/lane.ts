// What a node keeps in memory of a lane. A lane is always in one of five states:
//
//              hear                 drain                  disown
//     lost ──────────▶ sending ──────────────▶ draining ──────────▶ passed ───▶ lost
//          ◀──────────  │   ▲  ◀──────────────                             stay
//             disown    ▼   │        stay
//                     suspended     (suspend, unsuspend; it can also be disowned or drained)
//
// - sending:   it reads its queue and starts attempts. No other state does either.
// - suspended: storage or the proxy failed it, and it waits; or it may have a rate limit, and is being released.
// - draining:  it is about to go to another node, and only finishes what is on the wire.
// - passed:    that move is being written. News that the node owns it is out of date, and is ignored.
// - lost:      as far as this node knows, it is not the owner.
//
// A pause is not a state, but part of the target. A paused lane loads only what a disabling has left to be closed, so it
// falls idle and is released like any other.
//
// A delivery is *loaded* from when it enters memory, by a publish or a read of the queue, until its
// settle returns: first waiting, then on the wire, then being recorded. The stored queue has it all
// that time, and so a read must leave out what is loaded, and what was let go while the read ran.

import type { LaneRequest } from "../engine/read-lanes.ts";
import { type Attempt, type Outcome, succeeded } from "../rules/outcome.ts";
import { holdAfter } from "../rules/retry.ts";
import type { Queued } from "../store/db.ts";
import type { OpenTarget } from "./open-target.ts";
import { Pace } from "./pace.ts";

type LaneState = "sending" | "suspended" | "draining" | "passed" | "lost";

/** What has happened since a read of the stored queue began, which its answer therefore cannot know. */
interface Read {
  letGo: Set<string>;
  newestVersion: number;
  /** The waiting deliveries were dropped. The window may start after them, and so must not be used. */
  hasGap: boolean;
}

/** A window starts small, so that a thousand stuck lanes cost little, and doubles as the lane uses it up. */
const SMALLEST_WINDOW = 16;
const LARGEST_WINDOW = 256;

/** Outcomes that storage has not taken yet count too, so sending stops when recording does. */
const MOST_LOADED = 1000;

/** A lane whose attempts take longer would stall noticeably if it were drained to be moved. */
export const QUICK_MS = 500;

export class Lane {
  readonly endpointId: string;
  readonly account: string;
  readonly pace = new Pace();
  /** When the stored queue next has something that is not loaded, in Unix milliseconds. */
  dueAt = 0;
  /** Set when storage reports work for the lane. The periodic review clears it, and releases lanes that stayed idle. */
  hadWork = true;
  /** How many reviews in a row have found it busy. */
  busyReviews = 0;
  /** The version of the settings by which its latest request went to the sender. */
  sentUnder: number | undefined;
  /** How many faults have suspended it in close succession, and until when the last did, by real time. */
  faults = { count: 0, suspendedUntil: -Infinity };

  #state: LaneState = "sending";
  #target: OpenTarget | undefined;
  /** The newest version that anything has told of. */
  #version = 0;
  #waiting: Queued[] = [];
  readonly #loaded = new Set<string>();
  /** In an ordered lane, deliveries that did not succeed and are not recorded yet. */
  readonly #blocking = new Set<string>();
  #read: Read | undefined;
  /** The queue is read at least once between two reviews, which makes up for a lost wake-up. */
  #lastRead: "never" | "since the review" | "before the review" | "too long ago" = "never";
  #window = SMALLEST_WINDOW;

  constructor(endpointId: string, account: string) {
    this.endpointId = endpointId;
    this.account = account;
  }

  get isOwned(): boolean {
    return this.#state !== "lost" && this.#state !== "passed";
  }

  get isLeaving(): boolean {
    return this.#state === "draining" || this.#state === "passed";
  }

  get isIdle(): boolean {
    return this.#loaded.size === 0 && !this.#read;
  }

  /** Its next step is its first read of storage. */
  get isCold(): boolean {
    return this.#lastRead === "never" && this.#state === "sending";
  }

  get version(): number {
    return this.#version;
  }

  /** The settings, unless they are known to be out of date. */
  get target(): OpenTarget | undefined {
    return this.#target && this.#target.version >= this.#version ? this.#target : undefined;
  }

  /** Worth moving to another node, and quick to drain. */
  get isMovable(): boolean {
    return this.busyReviews >= 2 && this.target?.rate_limit === null && this.pace.lastDurationMs < QUICK_MS;
  }

  // Changes of state

  /** Notes news from storage: that the node owns the lane, at this version, with work due at this time. */
  hear(version: number | undefined, dueAt = Infinity): void {
    if (version !== undefined) this.noteVersion(version);
    this.dueAt = Math.min(this.dueAt, dueAt);
    this.hadWork = true;
    if (this.#state === "lost") this.#state = "sending";
  }

  /** Another node may have the lane now, or the endpoint is deleted. */
  disown(): void {
    this.#state = this.isLeaving ? "passed" : "lost";
    this.dropWaiting();
    this.#target = undefined;
    this.dueAt = Infinity;
  }

  /** False if it was not sending. Otherwise `unsuspend` must follow. */
  suspend(): boolean {
    if (this.#state !== "sending") return false;
    this.#state = "suspended";
    this.dropWaiting();
    return true;
  }

  unsuspend(): void {
    if (this.#state === "suspended") this.#state = "sending";
  }

  drain(): void {
    this.#state = this.isOwned ? "draining" : "passed";
    this.dropWaiting();
  }

  /** Ends `drain`, whether or not the lane went. */
  stay(): void {
    this.#state = this.isOwned ? "sending" : "lost";
    this.busyReviews = 0;
  }

  // Taking deliveries in

  noteVersion(version: number): void {
    // This is old news, or a failover has taken the version back. Only a read can tell.
    if (version < (this.#target?.version ?? 0)) this.doubtTarget();
    this.#version = Math.max(this.#version, version);
    if (this.#read) this.#read.newestVersion = Math.max(this.#read.newestVersion, version);
  }

  /** Has the settings read again, whatever their version. No stored version is below zero. */
  doubtTarget(): void {
    if (this.#target) this.#target = { ...this.#target, version: -1 };
  }

  /** A review has found the lane in use. */
  review(): void {
    this.hadWork = false;
    this.busyReviews++;
    if (this.#lastRead === "since the review") this.#lastRead = "before the review";
    else if (this.#lastRead === "before the review") this.#lastRead = "too long ago";
  }

  /** Takes a fresh delivery from a publish, unless older ones in storage should go first or there is no room. */
  offer(delivery: Queued, now: number): void {
    const isBehind = (this.dueAt <= now && this.#lastRead !== "never") || this.#target?.ordered;
    const isFull = this.#waiting.length >= LARGEST_WINDOW || this.#loaded.size >= MOST_LOADED;
    if (isBehind || isFull || this.#target?.paused || this.#state !== "sending") this.dueAt = 0;
    else if (!this.#loaded.has(delivery.id)) this.#load(delivery);
  }

  /** Starts a read of the stored queue, if one is called for. `endRead` or `abandonRead` must follow. */
  beginRead(now: number): LaneRequest | undefined {
    if (this.#read || this.#state !== "sending") return undefined;
    const hasRoom = this.#waiting.length <= this.#window / 2 && this.#loaded.size < MOST_LOADED;
    const mayHaveMissed = this.#lastRead === "too long ago" && this.#waiting.length === 0;
    const needsTarget = !this.target && this.#waiting.length > 0;
    if (!(hasRoom && (this.dueAt <= now || mayHaveMissed)) && !needsTarget) return undefined;

    this.#read = { letGo: new Set(), newestVersion: 0, hasGap: false };
    this.#lastRead = "since the review";
    if (hasRoom) this.dueAt = Infinity;
    const limit = hasRoom ? this.#loaded.size + this.#window : 0;
    return { endpoint_id: this.endpointId, limit, version: this.#target?.version };
  }

  /** Takes in what was read. `isExpected` picks out deliveries that a publish is about to offer. */
  endRead(
    { limit }: LaneRequest,
    reading: { window: Queued[]; target: OpenTarget | undefined } | undefined,
    isExpected: (delivery: Queued) => boolean,
    now: number,
  ): void {
    if (reading && this.#isOutdated(reading.window, reading.target ?? this.#target)) this.dropWaiting();
    // A lane is released between retries, and forgets its timeouts. So a failing one starts as if after one.
    if (!this.#target && reading?.target?.failing_since) this.pace.slowDown(reading.target);
    // A hold was asked for by the receiver at the old URL.
    if (this.#target && reading?.target && reading.target.url !== this.#target.url) this.pace.heldUntil = 0;
    const read = this.#read;
    this.#read = undefined;
    const target = reading && (reading.target ?? this.#target);
    if (!read || !reading || !target) {
      // It may have been claimed again while it was being read, which the next review finds out.
      this.disown();
      return;
    }
    if (!this.isOwned) return;

    // Storage overrules what was heard before the read began: after a failover, a version can go back.
    this.#target = target;
    this.#version = Math.max(target.version, read.newestVersion);
    if (read.hasGap || this.#state !== "sending") {
      this.dueAt = 0;
      return;
    }

    // A first attempt is due whatever its time says, since the clock may have been set back meanwhile.
    const later = reading.window.find(
      (each) => each.epoch >= target.epoch && (target.paused || (each.due_at > now && each.attempts > 0)),
    );
    for (const delivery of reading.window) {
      if (delivery === later) break;
      if (this.#loaded.has(delivery.id) || read.letGo.has(delivery.id)) continue;
      if (target.ordered || !isExpected(delivery)) this.#load(delivery);
    }
    const mayHaveMore = !later && limit > 0 && reading.window.length === limit;
    const laterAt = later && !target.paused ? later.due_at : Infinity;
    this.dueAt = Math.min(this.dueAt, mayHaveMore ? 0 : laterAt);
    if (mayHaveMore) this.#window = Math.min(this.#window * 2, LARGEST_WINDOW);
  }

  /** Whether what is waiting, or has just been read, cannot be sent under these settings without another read. */
  #isOutdated(window: Queued[], target: OpenTarget | undefined): boolean {
    // What was pending at another version may have been cancelled since.
    if ([...window, ...this.#waiting].some(({ version }) => version !== target?.version)) return true;
    // What was handed over before the lane was known to be ordered may be out of turn.
    const becomesOrdered = target?.ordered && !this.#target?.ordered;
    return this.#waiting.length > 0 && Boolean(becomesOrdered || target?.paused);
  }

  abandonRead(): void {
    this.#read = undefined;
    this.dueAt = 0;
  }

  // Sending them

  /** The delivery to start next, if the endpoint's own limits allow one. */
  next(elapsed: number): Queued | undefined {
    const { target } = this;
    const mayStart =
      target && !target.paused && this.#blocking.size === 0 && this.pace.allows(target, elapsed);
    return mayStart ? this.#waiting[0] : undefined;
  }

  /** What an attempt of the delivery counts as in slots. A template can make much of a small event. */
  bytesFor({ size }: Queued): number {
    return size + (this.#target?.extraBytes?.(size) ?? 0);
  }

  /** When its rate limit or a hold will let a waiting delivery start, by the elapsed time. */
  get nextStartAt(): number {
    return this.#waiting.length > 0 ? this.pace.nextStartAt : 0;
  }

  /** Removes the waiting deliveries that `wanted` picks. They stay loaded. */
  takeWaiting(wanted: (delivery: Queued) => unknown): Queued[] {
    const taken = this.#waiting.filter(wanted);
    if (taken.length > 0) this.#waiting = this.#waiting.filter((delivery) => !wanted(delivery));
    return taken;
  }

  /** `next` goes on the wire. */
  beginAttempt(delivery: Queued): void {
    this.#waiting.shift();
    this.pace.begin(delivery.id);
  }

  /** Whether the delivery is on the wire, or being recorded. */
  hasBegun(deliveryId: string): boolean {
    return this.#loaded.has(deliveryId) && !this.#waiting.some(({ id }) => id === deliveryId);
  }

  /** `outcome` is undefined if nothing was sent. */
  endAttempt(delivery: Queued, outcome: Outcome | undefined, elapsed: number): void {
    this.pace.end(delivery.id, outcome, this.#target, elapsed);
    if (outcome?.error === "timeout") this.#window = SMALLEST_WINDOW;
    // After a success the next may go at once: should the record be lost, they are sent again in the same order.
    const mayBeOrdered = this.#target?.ordered ?? true;
    if (mayBeOrdered && !(outcome && succeeded(outcome))) this.#blocking.add(delivery.id);
  }

  /** Starts a hold, if the receiver has asked for one and the endpoint still points at it. */
  heed({ url, outcome, ended_at }: Attempt, elapsed: number): void {
    const holdMs = url === this.#target?.url ? holdAfter(this.#target.profile, outcome, ended_at) : undefined;
    if (holdMs !== undefined) this.pace.hold(elapsed + holdMs);
  }

  letGo(delivery: Queued): void {
    this.#loaded.delete(delivery.id);
    this.#read?.letGo.add(delivery.id);
    // Storage now knows whether it is still the head of the line.
    if (this.#blocking.delete(delivery.id)) this.dropWaiting();
  }

  /** The deliveries that have not begun are read again. */
  dropWaiting(): void {
    for (const delivery of this.#waiting.splice(0)) this.#loaded.delete(delivery.id);
    if (this.#read) this.#read.hasGap = true;
    this.dueAt = 0;
  }

  #load(delivery: Queued): void {
    this.#loaded.add(delivery.id);
    this.#waiting.push(delivery);
  }
}
