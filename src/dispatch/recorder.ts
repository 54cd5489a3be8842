import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type { Clock } from "../runtime/clock.ts";
import { Grouper } from "../runtime/grouper.ts";
import type { Report, Settlement } from "../store/queue/settle.ts";
import type { Store } from "../store/store.ts";
import type { Lease } from "./lease.ts";

export const STORAGE_RETRY_MS = 500;

/** Keeps a settle to some tens of milliseconds, since on SQLite a publish may be waiting behind it. */
const REPORTS_PER_SETTLE = 500;

/** Much of a settle's cost is the same for five reports as for fifty, and no webhook waits for one. */
const REST_MS = 50;

/** Writes down what happened, in groups, and keeps trying: an outcome that is dropped becomes a duplicate. */
export class Recorder {
  readonly #settles: Grouper<Report, Settlement | undefined>;
  #giveUpAt = Infinity;

  constructor(services: { store: Pick<Store, "settle">; clock: Clock; log: Logger }, lease: Lease) {
    const { store, clock, log } = services;
    this.#settles = new Grouper({
      capacity: REPORTS_PER_SETTLE,
      weigh: () => 1,
      restMs: REST_MS,
      run: async (reports) => {
        for (let failures = 0; ; failures++) {
          try {
            return await store.settle(lease.node, reports, clock.now());
          } catch (err) {
            if (failures === 0)
              log.error({ err }, "Could not record attempts; they are kept until storage takes them");
            if (performance.now() > this.#giveUpAt) throw err;
            await sleep(STORAGE_RETRY_MS);
          }
        }
      },
    });
  }

  /** Undefined if the node has lost the lane. */
  record(account: string, report: Report): Promise<Settlement | undefined> {
    return this.#settles.call(account, report);
  }

  /** A stopping node cannot wait for storage for ever. */
  giveUpAfter(ms: number): void {
    this.#giveUpAt = performance.now() + ms;
  }
}
