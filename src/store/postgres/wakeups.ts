import { randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import pg from "pg";
import { SECOND } from "../../rules/duration.ts";
import { Grouper } from "../../runtime/grouper.ts";
import type { News } from "../backend.ts";
import type { Wakeup } from "../db.ts";
import { closeWithoutWaiting, isDirect } from "./connection.ts";
import { clientConfig, type Pool } from "./pool.ts";

const CHANNEL = "relay_wakeups";

/** A notification holds 8,000 bytes, and the last wake-up to join one may overshoot. */
const NOTIFICATION_BYTES = 7500;

/** A notification arrives within a round trip, unless a pooler has given the session to someone else. */
const PROBE_MS = 2 * SECOND;

/** Carries wake-ups between nodes with LISTEN and NOTIFY. Any may be lost, so failures here are ignored. */
export class WakeupChannel {
  readonly #url: string;
  readonly #pool: Pool;
  readonly #self = randomUUID();
  readonly #outgoing: Grouper<Wakeup, null>;
  #isListening = true;
  #client: pg.Client | undefined;
  #check: NodeJS.Timeout | undefined;

  constructor(url: string, pool: Pool) {
    this.#url = url;
    this.#pool = pool;
    this.#outgoing = new Grouper({
      capacity: NOTIFICATION_BYTES,
      weigh: (wakeup) => JSON.stringify(wakeup).length + 1,
      run: async (wakeups) => {
        await this.#notify(CHANNEL, JSON.stringify({ from: this.#self, wakeups }));
        return wakeups.map(() => null);
      },
    });
  }

  /** Call after the commit: a NOTIFY inside a transaction makes all such commits take turns. */
  send(wakeups: Wakeup[]): void {
    for (const wakeup of wakeups) this.#outgoing.call(wakeup.account, wakeup).catch(() => {});
  }

  listen(listener: (news: News) => void): void {
    // Repeating LISTEN does no harm, and finds a connection that has died in silence.
    const check = async () => {
      try {
        const client = this.#client ?? (await this.#connect(listener));
        if (client) await client.query(`listen ${CHANNEL}`);
        else listener({ cannotListen: true });
      } catch {
        this.#disconnect();
      }
      if (this.#isListening) this.#check = setTimeout(check, 5 * SECOND);
    };
    void check();
  }

  /** Lets what is waiting go out first, since a stopping node's last wake-ups hand its lanes over. */
  async close(): Promise<void> {
    await this.#outgoing.idle();
    this.#stopListening();
  }

  #notify(channel: string, payload: string): Promise<unknown> {
    return this.#pool.read((connection) => connection.query("select pg_notify($1, $2)", [channel, payload]));
  }

  /** Undefined, and listening is given up, if the connection turns out not to keep its session. */
  async #connect(listener: (news: News) => void): Promise<pg.Client | undefined> {
    const client = new pg.Client(clientConfig(this.#url, 4 * SECOND));
    this.#client = client;
    client.on("error", () => client === this.#client && this.#disconnect());
    client.on("notification", ({ channel, payload = "" }) => {
      const wakeups = channel === CHANNEL ? wakeupsIn(payload, this.#self) : [];
      if (wakeups.length > 0) listener({ wakeups });
    });
    await client.connect();
    closeWithoutWaiting(client);
    if (await this.#keepsItsSession(client)) return client;
    this.#stopListening();
    return undefined;
  }

  /**
   * Behind a pooler in transaction mode, notifications would go to other clients, or make it drop server
   * connections. Poolers do not tell their mode, so this tries with a channel that is used only once.
   */
  async #keepsItsSession(client: pg.Client): Promise<boolean> {
    const { rows } = await client.query("select pg_backend_pid() as pid");
    if (isDirect(client, rows[0].pid)) return true;

    const probe = `relay_probe_${randomBytes(8).toString("hex")}`;
    await client.query(`listen ${probe}`);
    const waiting = new AbortController();
    const heard = once(client, "notification", { signal: waiting.signal });
    heard.catch(() => {});
    await this.#notify(probe, "");
    const timer = setTimeout(() => waiting.abort(), PROBE_MS).unref();
    try {
      await heard;
      return true;
    } catch (error) {
      if (!waiting.signal.aborted) throw error;
      return false;
    } finally {
      clearTimeout(timer);
    }
  }

  #stopListening(): void {
    this.#isListening = false;
    clearTimeout(this.#check);
    this.#disconnect();
  }

  #disconnect(): void {
    this.#client?.end().catch(() => {});
    this.#client = undefined;
  }
}

/** Any role in the database can notify the channel, so whatever is not a wake-up is dropped. */
function wakeupsIn(payload: string, self: string): Wakeup[] {
  try {
    const { from, wakeups } = JSON.parse(payload);
    return from === self ? [] : wakeups.filter(isWakeup);
  } catch {
    return [];
  }
}

function isWakeup({ endpoint_id, account, version, owner }: Record<string, unknown>): boolean {
  return (
    typeof endpoint_id === "string" &&
    /^\w+$/.test(endpoint_id) &&
    typeof account === "string" &&
    Number.isSafeInteger(version) &&
    (owner === null || typeof owner === "string")
  );
}
