import type { Target } from "../engine/read-lanes.ts";
import { SECOND } from "../rules/duration.ts";
import type { Outcome } from "../rules/outcome.ts";
import { isOverloaded } from "../rules/retry.ts";

type Limits = Pick<Target, "max_concurrency" | "ordered" | "rate_limit">;

/** Timers fire late. A start may make up this much, or rates of hundreds a second could not be reached. */
const CATCH_UP_MS = 5;

/** How many attempts an endpoint gets at once, and how often. Its times are by the clock's elapsed time. */
export class Pace {
  inFlight = 0;
  lastDurationMs = Infinity;
  /** The earliest start that `rate_limit` allows. */
  spacedUntil = 0;
  /** The end of the hold that a 429 has asked for. */
  heldUntil = 0;
  #answered: boolean | undefined;
  /** Falls below `max_concurrency` while the endpoint is overloaded. */
  #concurrency = Infinity;
  /**
   * Deliveries that have started and not left, because their payload is being read or they wait for a connection.
   * Under a rate limit no other starts meanwhile, or they would leave in a bunch.
   */
  readonly #delayed = new Set<string>();

  get nextStartAt(): number {
    return Math.max(this.spacedUntil, this.heldUntil);
  }

  allows(limits: Limits, elapsed: number): boolean {
    if (elapsed < this.heldUntil) return false;
    if (limits.rate_limit !== null && (this.#delayed.size > 0 || elapsed < this.spacedUntil)) return false;
    return this.inFlight < (limits.ordered ? 1 : Math.min(this.#concurrency, limits.max_concurrency));
  }

  /** The last attempt was answered; or nothing speaks against it, and this is one delivery that has just come due. */
  isLikelyToAnswer(target: Pick<Target, "failing_since"> | undefined, overdueMs: number): boolean {
    return this.#answered ?? (this.inFlight === 0 && !target?.failing_since && overdueMs < SECOND);
  }

  begin(deliveryId: string): void {
    this.inFlight++;
    this.delay(deliveryId);
  }

  delay(deliveryId: string): void {
    this.#delayed.add(deliveryId);
  }

  /** The request leaves now. */
  send(deliveryId: string, { rate_limit }: Limits, elapsed: number): void {
    this.#delayed.delete(deliveryId);
    if (rate_limit === null) return;
    const isLate = elapsed - this.spacedUntil > CATCH_UP_MS;
    this.spacedUntil = (isLate ? elapsed : this.spacedUntil) + SECOND / rate_limit;
  }

  /** It had to wait after `send`, and has only left now. */
  sendLate(deliveryId: string, rateLimit: number, elapsed: number): void {
    this.#delayed.delete(deliveryId);
    this.spacedUntil = Math.max(this.spacedUntil, elapsed + SECOND / rateLimit);
  }

  /** Each sign of overload halves the concurrency, and each other outcome wins one slot back. */
  end(deliveryId: string, outcome: Outcome | undefined, limits: Limits | undefined, elapsed: number): void {
    this.#delayed.delete(deliveryId);
    if (outcome && isOverloaded(outcome)) this.slowDown(limits);
    // Answers to requests that left before a hold say nothing about the time after it.
    else if (outcome && elapsed >= this.heldUntil) this.#concurrency++;
    this.lastDurationMs = outcome?.duration_ms ?? Infinity;
    if (outcome) this.#answered = outcome.error !== "timeout";
    this.inFlight--;
  }

  slowDown(limits: Limits | undefined): void {
    this.#concurrency = Math.ceil(Math.min(this.#concurrency, limits?.max_concurrency ?? 1) / 2);
  }

  /** Nothing starts until then, and after that one at a time. */
  hold(until: number): void {
    this.heldUntil = Math.max(this.heldUntil, until);
    this.#concurrency = 1;
  }
}
