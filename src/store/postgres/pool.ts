import pg from "pg";
import { SECOND } from "../../rules/duration.ts";
import { Contention, storageUnavailable } from "../../rules/refusal.ts";
import { Connection, type ConnectionOptions } from "./connection.ts";

/** A deadlock, or a unique key that another transaction took after this one looked. A rerun sees what won. */
const LOST_A_RACE = new Set(["40P01", "23505"]);
const MOST_RERUNS = 10;

/**
 * The idle timeout misses a node that fell silent in the middle of sending a statement, and no other
 * timeout ends that wait. So whoever runs into its locks ends its session.
 */
const END_STALLED_SESSIONS = `select pg_terminate_backend(pid) from pg_stat_activity
  where application_name = 'relay' and datname = current_database() and usename = current_user
    and state = 'active' and wait_event = 'ClientRead' and query_start < now() - interval '8s'`;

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
  readonly #options: ConnectionOptions;
  readonly #connections = new WeakMap<pg.PoolClient, Connection>();

  constructor(url: string, { size, ...options }: ConnectionOptions & { size: number }) {
    this.#options = options;
    this.#pool = new pg.Pool({ ...clientConfig(url, options.timeoutMs), max: size, pipeline: true });
    // The pool drops an idle client that fails, and the next query reports the trouble.
    this.#pool.on("error", () => {});
    // A server that is shutting down can say hello and goodbye in one packet, before anyone else listens.
    this.#pool.on("connect", (client) => client.on("error", () => {}));
  }

  /** For work that needs no transaction. Behind a pooler it gets one, since only that can carry a timeout. */
  read<T>(work: (connection: Connection) => Promise<T>): Promise<T> {
    return this.#use((connection) => (connection.isDirect ? work(connection) : transact(connection, work)));
  }

  transaction<T>(work: (connection: Connection) => Promise<T>): Promise<T> {
    return this.#use((connection) => transact(connection, work));
  }

  close(): Promise<void> {
    return this.#pool.end();
  }

  async #use<T>(work: (connection: Connection) => Promise<T>): Promise<T> {
    const client = await this.#pool.connect().catch((error) => {
      throw storageUnavailable(error);
    });
    let connection = this.#connections.get(client);
    try {
      connection ??= await Connection.open(client, this.#options);
      this.#connections.set(client, connection);
      return await work(connection);
    } catch (error) {
      await connection?.recover();
      // Only after a long wait: a short one ends at any ordinary lock.
      if (error instanceof Contention && this.#options.lockMs === undefined) {
        this.read((other) => other.query(END_STALLED_SESSIONS)).catch(() => {});
      }
      throw error;
    } finally {
      client.release(connection?.broken ?? true);
    }
  }
}

async function transact<T>(connection: Connection, work: (connection: Connection) => Promise<T>): Promise<T> {
  for (let reruns = 0; ; reruns++) {
    try {
      connection.begin();
      const result = await work(connection);
      await connection.query("commit");
      return result;
    } catch (error) {
      await connection.recover();
      if (!connection.broken) await connection.query("rollback");
      if (!(error instanceof pg.DatabaseError && LOST_A_RACE.has(error.code ?? ""))) throw error;
      if (reruns === MOST_RERUNS) throw storageUnavailable(error);
    }
  }
}
