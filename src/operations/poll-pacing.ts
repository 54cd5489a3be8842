import { setTimeout as sleep } from "node:timers/promises";
import type { PollReading } from "../engine/poll.ts";
import { MINUTE } from "../rules/duration.ts";
import { FairShare } from "../runtime/fair-share.ts";

/** With two at once, about 32 MiB a second. */
const BYTES_PER_MS = 16 * 1024;

/**
 * A large page takes some milliseconds of every thread that it passes, and polls come back at once for the next.
 * So an account's reads go two at a time, with rests in which other work gets through.
 */
export class PollPacing {
  readonly #turns = new FairShare({ total: Infinity, each: 2, patienceMs: MINUTE });

  inTurn(account: string, read: () => Promise<PollReading | undefined>): Promise<PollReading | undefined> {
    return new Promise((resolve, reject) => {
      const turn = async () => {
        const reading = await read();
        resolve(reading);
        const bytes = reading?.page?.events.reduce((sum, { data }) => sum + data.length, 0) ?? 0;
        if (bytes >= BYTES_PER_MS) await sleep(bytes / BYTES_PER_MS);
      };
      this.#turns.run(account, turn).catch(reject);
    });
  }
}
