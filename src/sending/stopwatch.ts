import { SECOND } from "../rules/duration.ts";
import type { Outcome } from "../rules/outcome.ts";
import type { Clock } from "../runtime/clock.ts";
import { type Failure, FROZEN, type Phase, timedOut } from "./failures.ts";

/** A busy event loop is late by milliseconds. Later than this, the receiver may not have had its time. */
export const FROZEN_AFTER = 2 * SECOND;

/** An attempt's deadline, and the time that each of its phases takes. Both stand still while it is paused. */
export class Stopwatch {
  readonly #clock: Clock;
  readonly #timeoutMs: number;
  readonly #onExpiry: (failure: Failure) => void;
  readonly #spent: Record<Phase, number> = { token: 0, dns: 0, connect: 0, tls: 0, wait: 0, body: 0 };
  #phase: Phase = "dns";
  #phaseStarted = performance.now();
  #deadline: number;
  #cancelExpiry: () => void;
  #pausedAt: number | undefined;
  #pausedMs = 0;

  constructor(clock: Clock, timeoutMs: number, onExpiry: (failure: Failure) => void) {
    this.#clock = clock;
    this.#timeoutMs = timeoutMs;
    this.#onExpiry = onExpiry;
    this.#deadline = clock.elapsed() + timeoutMs;
    this.#cancelExpiry = this.#expireAfter(timeoutMs);
  }

  get phase(): Phase {
    return this.#phase;
  }

  /** It can be a moment before `onExpiry` is called. */
  get isOverdue(): boolean {
    return this.#clock.elapsed() >= this.#deadline;
  }

  /** Books the time since the last call to the phase that is ending. */
  enter(phase: Phase): void {
    const now = performance.now();
    if (this.#pausedAt === undefined) this.#spent[this.#phase] += now - this.#phaseStarted;
    this.#phase = phase;
    this.#phaseStarted = now;
  }

  pause(): void {
    this.enter(this.#phase);
    this.#pausedAt ??= this.#clock.elapsed();
    this.#cancelExpiry();
  }

  resume(): void {
    if (this.#pausedAt === undefined) return;
    const now = this.#clock.elapsed();
    this.#pausedMs += now - this.#pausedAt;
    this.#deadline += now - this.#pausedAt;
    this.#pausedAt = undefined;
    this.#phaseStarted = performance.now();
    this.#cancelExpiry = this.#expireAfter(this.#deadline - now);
  }

  stop(): Pick<Outcome, "duration_ms" | "waited_ms" | "timings"> {
    this.pause();
    const { token, dns, connect, tls, wait, body } = this.#spent;
    return {
      duration_ms: Math.round(token + dns + connect + tls + wait + body),
      waited_ms: Math.floor(this.#pausedMs),
      timings: {
        dns_ms: Math.floor(dns),
        connect_ms: Math.floor(connect),
        tls_ms: Math.floor(tls),
        wait_ms: Math.floor(wait),
      },
    };
  }

  #expireAfter(ms: number): () => void {
    let expiry: NodeJS.Immediate | undefined;
    const cancelTimer = this.#clock.after(ms, () => {
      const wasFrozen = this.#clock.elapsed() - this.#deadline > FROZEN_AFTER;
      // Timers run before sockets are read, so an answer that came while Relay was stalled is read first.
      expiry = setImmediate(() =>
        this.#onExpiry(wasFrozen ? FROZEN : timedOut(this.#phase, this.#timeoutMs)),
      );
    });
    return () => {
      cancelTimer();
      clearImmediate(expiry);
    };
  }
}
