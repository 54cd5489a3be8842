// Decides how long the log may grow before a commit copies it into the database file. Everyone waits for that.

import type { Call } from "../backend.ts";

/** An ordinary load writes the same index pages again and again, and gains from a long log. */
const USUAL_PAGES = 10_000;

/** Bulky work fills the log at once. For a while after it, the log is kept short, and so are the waits. */
const AFTER_BULK = { pages: 1000, ms: 1000 };

/** Those who have waited for a long transaction get through before the next checkpoint. */
const RESPITE = { afterMs: 250, ms: 100 };

const NO_CHECKPOINT = 0;

export class Checkpoints {
  #begunAt = 0;
  #bulkAt = -Infinity;
  #respiteEnd = -Infinity;

  /** For the transaction that begins now. `ended` must follow. */
  pagesFor({ kind, isBulky }: Pick<Call, "kind" | "isBulky">): number {
    const now = performance.now();
    this.#begunAt = now;
    if (isBulky) this.#bulkAt = now;
    // A large publish is long enough as it is. Others commit soon, if only to renew the lease.
    if (now < this.#respiteEnd || (isBulky && kind === "apart")) return NO_CHECKPOINT;
    return now - this.#bulkAt < AFTER_BULK.ms ? AFTER_BULK.pages : USUAL_PAGES;
  }

  ended(): void {
    const now = performance.now();
    // One respite must not run into the next, or large batches in a row would let the log grow without end.
    const hasHadOne = this.#begunAt < this.#respiteEnd + RESPITE.afterMs;
    if (now - this.#begunAt > RESPITE.afterMs && !hasHadOne) this.#respiteEnd = now + RESPITE.ms;
  }
}
