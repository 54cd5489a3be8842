import { storageUnavailable } from "../rules/refusal.ts";
import { addTo } from "./collections.ts";

export interface Shares {
  /** How much work may run at once. */
  total: number;
  /** How much of that may be one party's. Less than `total` leaves room for whoever comes next. */
  each: number;
  /** Work that has waited this long for its turn is refused. */
  patienceMs: number;
  /** After work that took longer than this, its place stays empty for this long, so that other kinds can catch up. */
  restMs?: number;
}

/** Shares out something scarce, such as a few connections. Parties take turns, however much work one of them brings. */
export class FairShare {
  readonly #shares: Shares;
  #total = 0;
  readonly #running = new Map<string, number>();
  /** For each party in the order of their turns, the functions that start its waiting work. */
  readonly #waiting = new Map<string, Set<() => void>>();

  constructor(shares: Shares) {
    this.#shares = shares;
  }

  /** `restAfter` takes the place of `restMs`. It gets no result if the work failed, and the caller does not wait for the rest. */
  async run<T>(
    party: string,
    work: () => Promise<T>,
    restAfter?: (tookMs: number, result: T | undefined) => number,
  ): Promise<T> {
    if (this.#hasRoomFor(party)) this.#count(party, 1);
    else await this.#wait(party);
    const start = performance.now();
    let result: T | undefined;
    const leave = () => {
      this.#count(party, -1);
      this.#startNext(party);
    };
    try {
      result = await work();
      return result;
    } finally {
      const tookMs = performance.now() - start;
      const restMs = restAfter ? restAfter(tookMs, result) : this.#usualRest(tookMs);
      if (restMs > 0) setTimeout(leave, restMs);
      else leave();
    }
  }

  #usualRest(tookMs: number): number {
    const { restMs = 0 } = this.#shares;
    return tookMs > restMs ? restMs : 0;
  }

  #hasRoomFor(party: string): boolean {
    return this.#total < this.#shares.total && (this.#running.get(party) ?? 0) < this.#shares.each;
  }

  #count(party: string, change: number): void {
    this.#total += change;
    addTo(this.#running, party, change);
  }

  #wait(party: string): Promise<void> {
    const line = this.#waiting.get(party) ?? new Set();
    return new Promise((resolve, reject) => {
      const leave = () => {
        clearTimeout(timer);
        line.delete(start);
        if (line.size === 0) this.#waiting.delete(party);
      };
      const start = () => {
        leave();
        this.#count(party, 1);
        resolve();
      };
      const timer = setTimeout(() => {
        leave();
        reject(storageUnavailable(new Error("A call waited too long for its turn")));
      }, this.#shares.patienceMs);
      this.#waiting.set(party, line.add(start));
    });
  }

  #startNext(justServed: string): void {
    // A Map iterates in insertion order, so deleting a party and setting it again sends it to the back.
    const own = this.#waiting.get(justServed);
    if (own && this.#waiting.delete(justServed)) this.#waiting.set(justServed, own);
    for (const [party, [start]] of this.#waiting) {
      if (!this.#hasRoomFor(party)) continue;
      start?.();
      return;
    }
  }
}
