// Feeds the publisher with the events that transactions left in the outbox. Each account has one slice under
// way at a time, which keeps its events in order. No account waits for another's slice to end.

import { MIB } from "../rules/limits.ts";
import { WAITING_EVENT_BYTES } from "../rules/work.ts";
import { fitting, groupBy, idsOf } from "../runtime/collections.ts";
import { ALWAYS_APART, Grouper } from "../runtime/grouper.ts";
import type { Waiting } from "../store/queue/outbox.ts";
import type { NewEvent } from "../store/tables.ts";
import type { Engine } from "./engine.ts";

const EVENTS_PER_LOOK = 250;
const BYTES_PER_LOOK = MIB;

/** Slices take memory while they wait for their plans, so no more are begun beyond this. */
const BYTES_UNDER_WAY = 16 * MIB;

type OutboxEngine = Pick<Engine, "peekOutbox" | "readOutbox" | "as">;

export class Outbox {
  readonly #engine: OutboxEngine;
  readonly #publish: (events: NewEvent[]) => Promise<void>;
  /** By account. */
  readonly #underWay = new Map<string, Promise<void>>();
  #bytesUnderWay = 0;
  /** The account at which the last look ended. The next goes on from there, so that all get their turn. */
  #after = "";
  /** All the publishes that wait for one account's events wait for the same drain. */
  readonly #drains = new Grouper<{ account: string; until: string }, PromiseSettledResult<void> | undefined>({
    capacity: Infinity,
    weigh: () => 0,
    ...ALWAYS_APART,
    run: async (asked) => {
      const { account, until } = asked.reduce((one, other) => (one.until > other.until ? one : other));
      // A failure is an answer too, or the grouper would drain again and again to find whose it is.
      const [ending] = await Promise.allSettled([this.#drain(account, until)]);
      return asked.map(() => ending);
    },
  });

  constructor(engine: OutboxEngine, publish: (events: NewEvent[]) => Promise<void>) {
    this.#engine = engine;
    this.#publish = publish;
  }

  /** Begins a slice for each of the next accounts. `isAtEnd` if the look after this starts from the first again. */
  async look(): Promise<{ begun: Promise<void>[]; isAtEnd: boolean }> {
    if (this.#bytesUnderWay > BYTES_UNDER_WAY) return { begun: [], isAtEnd: true };
    const found = await this.#engine.peekOutbox({ after: this.#after }, EVENTS_PER_LOOK);
    const free = found.filter((row) => !this.#underWay.has(row.account));
    const taken = fitting(free, BYTES_PER_LOOK);
    const last = taken.length < free.length ? taken.at(-1) : found[EVENTS_PER_LOOK - 1];
    this.#after = last?.account ?? "";
    return { begun: this.#begin(taken), isAtEnd: !last };
  }

  /** Resolves once the account has no event left in the outbox with an id up to `until`. */
  async drain(account: string, until: string): Promise<void> {
    const ending = await this.#drains.call(account, { account, until });
    if (ending?.status === "rejected") throw ending.reason;
  }

  /** Resolves once nothing is under way. */
  async idle(): Promise<void> {
    await Promise.allSettled(this.#underWay.values());
  }

  async #drain(account: string, until: string): Promise<void> {
    for (;;) {
      await this.#underWay.get(account);
      const found = await this.#engine.as(account).peekOutbox({ of: account }, EVENTS_PER_LOOK);
      if (!found[0] || found[0].id > until) return;
      if (!this.#underWay.has(account)) await Promise.all(this.#begin(fitting(found, BYTES_PER_LOOK)));
    }
  }

  #begin(rows: Waiting[]): Promise<void>[] {
    if (rows.length === 0) return [];
    const read = this.#engine
      .readOutbox(idsOf(rows))
      .then((events) => groupBy(events, (event) => event.account));
    return [...groupBy(rows, (row) => row.account)].map(([account, own]) => {
      const bytes = own.reduce((sum, row) => sum + row.size + WAITING_EVENT_BYTES, 0);
      this.#bytesUnderWay += bytes;
      const slice = read
        .then((byAccount) => {
          // Another node may have published them since the look.
          const events = byAccount.get(account);
          return events && this.#publish(events);
        })
        .finally(() => {
          this.#bytesUnderWay -= bytes;
          this.#underWay.delete(account);
        });
      this.#underWay.set(account, slice);
      return slice;
    });
  }
}
