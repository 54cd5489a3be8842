import { LRUCache } from "lru-cache";
import type { Logger } from "pino";
import { SECOND } from "../rules/duration.ts";
import { isOutage } from "../rules/refusal.ts";

/** Real time, like every wait for storage. */
const REST_MS = { afterOutage: SECOND, afterFault: 30 * SECOND };

interface Jobs {
  /** Says what failed, in the log. */
  failure: string;
  /** Those that have work waiting. */
  list(): Promise<string[]>;
  /** One short step. False if it found nothing to do. */
  step(id: string): Promise<boolean>;
}

/** A duty's step, for jobs that take turns. One that fails sits out for a while, and the others go on. */
export function roundRobin(jobs: Jobs, log: Logger): () => Promise<boolean> {
  const resting = new LRUCache<string, true>({ max: 10_000, ttl: REST_MS.afterFault });
  let round: string[] = [];
  let hasAdvanced = false;

  return async () => {
    if (round.length === 0) {
      round = (await jobs.list()).filter((id) => !resting.has(id));
      hasAdvanced = false;
    }
    const id = round.pop();
    if (id === undefined) return false;
    try {
      if (await jobs.step(id)) hasAdvanced = true;
    } catch (err) {
      resting.set(id, true, { ttl: REST_MS[isOutage(err) ? "afterOutage" : "afterFault"] });
      log.error({ err, id }, jobs.failure);
    }
    return round.length > 0 || hasAdvanced;
  };
}
