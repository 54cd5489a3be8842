import type { Clock } from "../../src/runtime/clock.ts";

/** A clock that stands still until a test moves it. */
export class TestClock implements Clock {
  #now = Date.now();
  readonly #timers = new Set<{ time: number; callback: () => void }>();

  now(): number {
    return this.#now;
  }

  at(time: number, callback: () => void): () => void {
    const timer = { time, callback };
    this.#timers.add(timer);
    if (time <= this.#now) setImmediate(() => this.#fire());
    return () => this.#timers.delete(timer);
  }

  advance(ms: number): void {
    this.advanceTo(this.#now + ms);
  }

  advanceTo(time: number): void {
    this.#now = Math.max(this.#now, time);
    this.#fire();
  }

  #fire(): void {
    const due = [...this.#timers].filter((timer) => timer.time <= this.#now);
    for (const timer of due.sort((a, b) => a.time - b.time)) {
      if (this.#timers.delete(timer)) timer.callback();
    }
  }
}
