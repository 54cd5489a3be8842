import { randomUUID } from "node:crypto";
import pg from "pg";
import { SECOND } from "../../rules/duration.ts";
import { Grouper } from "../../runtime/grouper.ts";
import type { Wakeup } from "../db.ts";
import { clientConfig, type Pool } from "./pool.ts";

const CHANNEL = "relay_wakeups";

/** A notification holds 8,000 bytes, and a wake-up takes about 100. */
const WAKEUPS_PER_NOTIFICATION = 70;

/** Carries wake-ups between nodes with LISTEN and NOTIFY. Any may be lost, so failures here are ignored. */
export class WakeupChannel {
  readonly #url: string;
  readonly #self = randomUUID();
  readonly #outgoing: Grouper<Wakeup, null>;
  #client: pg.Client | undefined;
  #check: NodeJS.Timeout | undefined;

  constructor(url: string, pool: Pool) {
    this.#url = url;
    this.#outgoing = new Grouper({
      capacity: WAKEUPS_PER_NOTIFICATION,
      weigh: () => 1,
      run: async (wakeups) => {
        const payload = JSON.stringify({ from: this.#self, wakeups });
        await pool.use((connection) => connection.query("select pg_notify($1, $2)", [CHANNEL, payload]));
        return wakeups.map(() => null);
      },
    });
  }

  /** Call after the commit: a NOTIFY inside a transaction makes all such commits take turns. */
  send(wakeups: Wakeup[]): void {
    for (const wakeup of wakeups) this.#outgoing.call("", wakeup).catch(() => {});
  }

  listen(listener: (wakeups: Wakeup[]) => void): void {
    // Repeating LISTEN does no harm, and finds a connection that has died in silence.
    const check = async () => {
      try {
        const client = this.#client ?? (await this.#connect(listener));
        await client.query(`listen ${CHANNEL}`);
      } catch {
        this.#disconnect();
      }
    };
    this.#check = setInterval(check, 5 * SECOND);
    void check();
  }

  /** Lets what is waiting go out first, since a stopping node's last wake-ups hand its lanes over. */
  async close(): Promise<void> {
    clearInterval(this.#check);
    await this.#outgoing.idle();
    this.#disconnect();
  }

  async #connect(listener: (wakeups: Wakeup[]) => void): Promise<pg.Client> {
    const client = new pg.Client(clientConfig(this.#url, 4 * SECOND));
    this.#client = client;
    client.on("error", () => client === this.#client && this.#disconnect());
    client.on("notification", ({ payload = "" }) => {
      try {
        const { from, wakeups } = JSON.parse(payload);
        if (from !== this.#self) listener(wakeups);
      } catch {
        // Any role in the database can notify this channel, and must not be able to end the process.
      }
    });
    await client.connect();
    return client;
  }

  #disconnect(): void {
    this.#client?.end().catch(() => {});
    this.#client = undefined;
  }
}
