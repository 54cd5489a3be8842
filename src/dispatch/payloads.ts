import { MIB } from "../rules/limits.ts";
import { distinct, indexBy } from "../runtime/collections.ts";
import { Grouper } from "../runtime/grouper.ts";
import type { Store } from "../store/store.ts";
import type { WebhookInput } from "../wire/webhook.ts";
import type { Job } from "./lane.ts";

export type Payload = WebhookInput["event"];

/** Only has to bridge the moments between a publish and its first attempts. */
const GENERATION_BYTES = 2 * MIB;

/** Roughly what an entry takes besides its data. */
const ENTRY_BYTES = 300;

/** Events for sending: the latest from memory, others read in groups. Waiting deliveries hold none. */
export class Payloads {
  #recent = new Map<string, Payload>();
  #older = new Map<string, Payload>();
  #recentBytes = 0;
  readonly #reads: Grouper<Job, Payload | undefined>;

  constructor(store: Pick<Store, "readEvents">) {
    this.#reads = new Grouper({
      capacity: MIB,
      weigh: (job) => job.size + ENTRY_BYTES,
      async run(jobs) {
        const events = await store.readEvents(distinct(jobs.map((job) => job.event_id)));
        const byId = indexBy(events, (event) => event.id);
        return jobs.map((job) => byId.get(job.event_id));
      },
    });
  }

  remember(event: Payload): void {
    if (this.#recentBytes > GENERATION_BYTES) {
      [this.#older, this.#recent, this.#recentBytes] = [this.#recent, new Map(), 0];
    }
    this.#recent.set(event.id, event);
    this.#recentBytes += event.data.length + ENTRY_BYTES;
  }

  async of(job: Job, account: string): Promise<Payload | undefined> {
    return this.#recent.get(job.event_id) ?? this.#older.get(job.event_id) ?? this.#reads.call(account, job);
  }
}
