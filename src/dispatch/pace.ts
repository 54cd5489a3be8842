import type { Target } from "../engine/read-lanes.ts";
import { SECOND } from "../rules/duration.ts";
import type { Outcome } from "../rules/outcome.ts";

type Limits = Pick<Target, "max_concurrency" | "ordered" | "rate_limit">;

/** Timers fire late. A start may make up this much, or rates of hundreds a second could not be reached. */
const CATCH_UP_MS = 5;

/** How many attempts an endpoint gets at once, and how often. */
export class Pace {
  inFlight = 0;
  /** The earliest start that `rate_limit` allows, by the clock's elapsed time. */
  nextStartAt = 0;
  lastDurationMs = Infinity;
  #answered: boolean | undefined;
  /** Falls below `max_concurrency` while the endpoint times out. */
  #concurrency = Infinity;
  /** The delivery whose payload is being read. Were several to wait for theirs, they would leave in a bunch. */
  #starting: string | undefined;

  allows(limits: Limits, elapsed: number): boolean {
    if (limits.rate_limit !== null && (this.#starting || elapsed < this.nextStartAt)) return false;
    return this.inFlight < (limits.ordered ? 1 : Math.min(this.#concurrency, limits.max_concurrency));
  }

  /** The last attempt was answered; or nothing speaks against it, and this is one delivery that has just come due. */
  isLikelyToAnswer(target: Target | undefined, overdueMs: number): boolean {
    return this.#answered ?? (this.inFlight === 0 && !target?.failing_since && overdueMs < SECOND);
  }

  begin(deliveryId: string): void {
    this.inFlight++;
    this.#starting = deliveryId;
  }

  /** The request leaves now. */
  send({ rate_limit }: Limits, elapsed: number): void {
    this.#starting = undefined;
    if (rate_limit === null) return;
    const isLate = elapsed - this.nextStartAt > CATCH_UP_MS;
    this.nextStartAt = (isLate ? elapsed : this.nextStartAt) + SECOND / rate_limit;
  }

  /** Each timeout halves the concurrency, and each answer wins one slot back. */
  end(deliveryId: string, outcome: Outcome | undefined, limits: Limits | undefined): void {
    if (this.#starting === deliveryId) this.#starting = undefined;
    if (outcome?.error === "timeout") this.slowDown(limits);
    else if (outcome) this.#concurrency++;
    this.lastDurationMs = outcome?.duration_ms ?? Infinity;
    if (outcome) this.#answered = outcome.error !== "timeout";
    this.inFlight--;
  }

  slowDown(limits: Limits | undefined): void {
    this.#concurrency = Math.ceil(Math.min(this.#concurrency, limits?.max_concurrency ?? 1) / 2);
  }
}
