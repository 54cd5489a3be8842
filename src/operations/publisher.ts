import { getHeapStatistics } from "node:v8";
import type { Dispatcher } from "../dispatch/dispatcher.ts";
import type { Activity } from "../metrics/activity.ts";
import { MIB } from "../rules/limits.ts";
import { type Reason, Refusal } from "../rules/refusal.ts";
import type { Clock } from "../runtime/clock.ts";
import { Grouper } from "../runtime/grouper.ts";
import type { NewEvent, Receipt } from "../store/queue/publish.ts";
import type { Store } from "../store/store.ts";

/** Some tens of milliseconds of writing. */
const GROUP_BYTES = 2 * MIB;

/**
 * Past this much unwritten, storage is not keeping up, and publishers are told to come back. A small heap
 * allows less: text can take two bytes a character, and reading and writing a batch each copy it.
 */
const WAITING_BYTES = Math.min(64 * MIB, getHeapStatistics().heap_size_limit / 16);

/** What an event costs to store, as so many bytes of data. */
const EVENT_BYTES = 2048;

function weigh(events: NewEvent[]): number {
  return events.reduce((sum, event) => sum + event.data.length + EVENT_BYTES, 0);
}

/** Publishes that arrive together share one transaction. */
export class Publisher {
  readonly #groups: Grouper<NewEvent[], Receipt[] | Reason>;
  #waitingBytes = 0;

  constructor(
    { store, clock, activity }: { store: Pick<Store, "publish">; clock: Clock; activity: Activity },
    dispatcher: Pick<Dispatcher, "publishing">,
    retentionMs: number,
  ) {
    this.#groups = new Grouper({
      capacity: GROUP_BYTES,
      weigh,
      async run(requests) {
        const now = clock.now();
        const { answers } = await dispatcher.publishing(requests.flat(), (claimant) =>
          store.publish({ requests, now, keptSince: now - retentionMs, ...claimant }),
        );
        for (const receipts of answers.filter(Array.isArray)) {
          for (const { duplicate } of receipts) if (!duplicate) activity.eventsPublished++;
        }
        return answers;
      },
    });
  }

  /** Resolves once all the events and their deliveries are on disk. */
  async publish(events: NewEvent[]): Promise<Receipt[]> {
    if (this.#waitingBytes > WAITING_BYTES) {
      throw new Refusal("unavailable", "Storage is not keeping up with publishing. Try again shortly.");
    }
    const bytes = weigh(events);
    this.#waitingBytes += bytes;
    try {
      const answer = await this.#groups.call(events[0]?.account ?? "", events);
      if (Array.isArray(answer)) return answer;
      throw Refusal.from(answer);
    } finally {
      this.#waitingBytes -= bytes;
    }
  }
}
