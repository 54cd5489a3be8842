import type { PollReading } from "../engine/poll.ts";
import { MINUTE, SECOND } from "../rules/duration.ts";
import { FairShare } from "../runtime/fair-share.ts";

/** With two at once, about 32 MiB a second. */
const PAGE_CHARACTERS_PER_MS = 16 * 1024;

/** Costly work that an account can ask for again and again goes in turns, with rests in which other work gets through. */
export class Pacing {
  readonly #polls = new FairShare({ total: Infinity, each: 2, patienceMs: MINUTE });
  readonly #tlsChecks = new FairShare({ total: 1, each: 1, patienceMs: 30 * SECOND, restMs: 10 });

  /** A large page takes some milliseconds of every thread that it passes, and polls come back at once for the next. */
  readPoll(account: string, read: () => Promise<PollReading | undefined>): Promise<PollReading | undefined> {
    return this.#polls.run(account, read, (_, reading) => {
      const characters = reading?.page?.events.reduce((sum, { data }) => sum + data.length, 0) ?? 0;
      return Math.floor(characters / PAGE_CHARACTERS_PER_MS);
    });
  }

  /** A check takes up to 15 ms of a thread that others' plans need too. */
  checkTls<T>(account: string, check: () => Promise<T>): Promise<T> {
    return this.#tlsChecks.run(account, check);
  }
}
