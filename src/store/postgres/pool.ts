import pg from "pg";
import { SECOND } from "../../rules/duration.ts";
import { storageUnavailable } from "../../rules/refusal.ts";
import { Connection } from "./connection.ts";

// The idle timeout frees the locks of a frozen node before its lease ends and others want them.
// A server that acknowledges commits before they are on disk is overruled.
const BEGIN = `begin isolation level read committed;
  select set_config('lock_timeout', '5s', true), set_config('idle_in_transaction_session_timeout', '8s', true),
    case current_setting('synchronous_commit') when 'off' then set_config('synchronous_commit', 'on', true) end`;

/** A deadlock, or a unique key that another transaction took after this one looked. A rerun sees what won. */
const LOST_A_RACE = new Set(["40P01", "23505"]);
const MOST_RERUNS = 10;

export function clientConfig(url: string, queryTimeoutMs: number): pg.ClientConfig {
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  types.setTypeParser(pg.types.builtins.NUMERIC, Number);
  return {
    connectionString: url,
    application_name: "relay",
    types,
    keepAlive: true,
    connectionTimeoutMillis: 5 * SECOND,
    // Measured by the client, which is the only way to notice a half-open connection.
    query_timeout: queryTimeoutMs,
  };
}

export class Pool {
  readonly #pool: pg.Pool;
  readonly #connections = new WeakMap<pg.PoolClient, Connection>();

  constructor(url: string, size: number, queryTimeoutMs: number) {
    this.#pool = new pg.Pool({ ...clientConfig(url, queryTimeoutMs), max: size });
    // The pool drops an idle client that fails, and the next query reports the trouble.
    this.#pool.on("error", () => {});
  }

  async use<T>(work: (connection: Connection) => Promise<T>): Promise<T> {
    const client = await this.#pool.connect().catch((error) => {
      throw storageUnavailable(error);
    });
    const connection = this.#connections.get(client) ?? new Connection(client);
    this.#connections.set(client, connection);
    try {
      return await work(connection);
    } finally {
      client.release(connection.broken);
    }
  }

  transaction<T>(work: (connection: Connection) => Promise<T>): Promise<T> {
    return this.use(async (connection) => {
      for (let reruns = 0; ; reruns++) {
        try {
          await connection.query(BEGIN);
          const result = await work(connection);
          await connection.query("commit");
          return result;
        } catch (error) {
          if (!connection.broken) await connection.query("rollback");
          if (!(error instanceof pg.DatabaseError && LOST_A_RACE.has(error.code ?? ""))) throw error;
          if (reruns === MOST_RERUNS) throw storageUnavailable(error);
        }
      }
    });
  }

  close(): Promise<void> {
    return this.#pool.end();
  }
}
