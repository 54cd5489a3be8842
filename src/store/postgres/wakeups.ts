import { randomUUID } from "node:crypto";
import pg from "pg";
import { SECOND } from "../../rules/duration.ts";
import { Grouper } from "../../runtime/grouper.ts";
import type { Wakeup } from "../db.ts";
import { closeWithoutWaiting, isDirect } from "./connection.ts";
import { clientConfig, type Pool } from "./pool.ts";

const CHANNEL = "relay_wakeups";

/** A notification holds 8,000 bytes, and the last wake-up to join one may overshoot. */
const NOTIFICATION_BYTES = 7500;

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
      capacity: NOTIFICATION_BYTES,
      weigh: (wakeup) => JSON.stringify(wakeup).length + 1,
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
        const { rows } = await client.query("select pg_backend_pid() as pid");
        // Behind a pooler, notifications would go to other clients, or make it drop server connections.
        if (isDirect(client, rows[0].pid)) await client.query(`listen ${CHANNEL}`);
        else this.#stopListening();
      } catch {
        this.#disconnect();
      }
    };
    this.#check = setInterval(check, 5 * SECOND);
    void check();
  }

  /** Lets what is waiting go out first, since a stopping node's last wake-ups hand its lanes over. */
  async close(): Promise<void> {
    await this.#outgoing.idle();
    this.#stopListening();
  }

  #stopListening(): void {
    clearInterval(this.#check);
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
    closeWithoutWaiting(client);
    return client;
  }

  #disconnect(): void {
    this.#client?.end().catch(() => {});
    this.#client = undefined;
  }
}
