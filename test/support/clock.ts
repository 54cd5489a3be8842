import type { Clock } from "../../src/runtime/clock.ts";

/** A clock that stands still until a test moves it. */
export class TestClock implements Clock {
  #start: number;
  #elapsed = 0;
  readonly #timers = new Set<{ due: number; callback: () => void }>();

  constructor(start = Date.now()) {
    this.#start = start;
  }

  now(): number {
    return this.#start + this.#elapsed;
  }

  elapsed(): number {
    return this.#elapsed;
  }

  after(ms: number, callback: () => void): () => void {
    const timer = { due: this.#elapsed + ms, callback };
    this.#timers.add(timer);
    if (ms <= 0) setImmediate(() => this.#fire());
    return () => this.#timers.delete(timer);
  }

  advance(ms: number): void {
    this.#elapsed += Math.max(0, ms);
    this.#fire();
  }

  advanceTo(time: number): void {
    this.advance(time - this.now());
  }

  /** Sets the time of day forward or back, as an administrator might. No time elapses. */
  step(ms: number): void {
    this.#start += ms;
  }

  #fire(): void {
    const due = [...this.#timers].filter((timer) => timer.due <= this.#elapsed);
    for (const timer of due.sort((a, b) => a.due - b.due)) {
      if (this.#timers.delete(timer)) timer.callback();
    }
  }
}
