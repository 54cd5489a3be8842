// Decides how long the log may grow before a commit copies it into the database file. Everyone waits for that.

import type { Call } from "../backend.ts";

/** An ordinary load writes the same index pages again and again, and gains from a long log. */
const USUAL_PAGES = 10_000;

/**
 * Bulky work fills the log at once, so for a while after it the log is kept short. Shared groups leave that to
 * other transactions, because webhooks wait for their commits.
 */
const AFTER_BULK = { pages: 1000, ms: 1000 };

/** A long transaction commits, and those who have waited for it get through, before the next checkpoint. */
const RESPITE = { afterMs: 200, ms: 250 };

const NO_CHECKPOINT = 0;

export class Checkpoints {
  #bulkAt = -Infinity;
  #respiteEnd = -Infinity;

  /** For a transaction that is about to commit. */
  pagesFor({ kind, isBulky }: Pick<Call, "kind" | "isBulky">, begunAt: number): number {
    const now = performance.now();
    if (isBulky) this.#bulkAt = now;
    // One respite must not run into the next, or long batches in a row would let the log grow without end.
    if (now - begunAt > RESPITE.afterMs && begunAt > this.#respiteEnd + RESPITE.ms) {
      this.#respiteEnd = now + RESPITE.ms;
    }
    if (now < this.#respiteEnd) return NO_CHECKPOINT;
    return kind !== "shared" && now - this.#bulkAt < AFTER_BULK.ms ? AFTER_BULK.pages : USUAL_PAGES;
  }
}
