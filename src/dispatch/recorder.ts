import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type { Engine } from "../engine/engine.ts";
import type { Report, Settlement } from "../engine/settle.ts";
import { succeeded } from "../rules/outcome.ts";
import { Contention, isOutage, storageUnavailable } from "../rules/refusal.ts";
import type { Clock } from "../runtime/clock.ts";
import { Grouper } from "../runtime/grouper.ts";
import type { Lease } from "./lease.ts";

export const STORAGE_RETRY_MS = 500;

/** As many as a group of publishes can queue. With fewer, a full load would leave ever more of them unrecorded. */
const REPORTS_PER_SETTLE = 600;

/** A publish may be waiting for the same thread as a settle, so no one account can make it a long one. */
const REPORTS_EACH = 200;

/** A failure may disable its endpoint and raise notices, so it counts as this many successes. */
const FAILURE_WEIGHT = 3;

/** Much of a settle's cost is the same for five reports as for fifty, and no webhook waits for one. */
const REST_MS = 50;

/** How often a report is tried that storage refuses although it is up. */
const MOST_TRIES = 3;

interface RecorderServices {
  engine: Pick<Engine, "settle" | "settleApart">;
  clock: Clock;
  log: Logger;
}

/** Writes down what happened, in groups. It waits out an outage, since a dropped outcome becomes a duplicate. */
export class Recorder {
  readonly #settles: Grouper<Report, Settlement | undefined>;
  #giveUpAt = Infinity;

  constructor({ engine, clock, log }: RecorderServices, lease: Lease) {
    this.#settles = new Grouper({
      capacity: REPORTS_PER_SETTLE,
      capacityEach: REPORTS_EACH,
      weigh: (report) => ("attempt" in report && !succeeded(report.attempt.outcome) ? FAILURE_WEIGHT : 1),
      restMs: REST_MS,
      // Were a later outcome recorded first, a crash could have an ordered endpoint end on an earlier event.
      outwaitsLocks: true,
      run: async (reports, isApart) => {
        for (let failures = 0; ; failures++) {
          try {
            return await engine[isApart ? "settleApart" : "settle"](lease.node, reports, clock.now());
          } catch (err) {
            // The grouper finds out which account or report is the cause of anything but an outage.
            if (!isOutage(err) || (err instanceof Contention && !isApart)) throw err;
            if (failures === 0)
              log.error({ err }, "Could not record attempts; they are kept until storage takes them");
            if (performance.now() > this.#giveUpAt) throw storageUnavailable(err);
            await sleep(STORAGE_RETRY_MS);
            // Other accounts that wait for a lock get their try before this one's next.
            if (err instanceof Contention) throw err;
          }
        }
      },
    });
  }

  /** Undefined if the node has lost the lane. Throws if the report cannot be recorded. */
  async record(account: string, report: Report): Promise<Settlement | undefined> {
    for (let tries = 1; ; tries++) {
      try {
        return await this.#settles.call(account, report);
      } catch (error) {
        if (tries === MOST_TRIES || performance.now() > this.#giveUpAt) throw error;
        await sleep(STORAGE_RETRY_MS);
      }
    }
  }

  /** A stopping node cannot wait for storage for ever. */
  giveUpAfter(ms: number): void {
    this.#giveUpAt = performance.now() + ms;
  }
}
