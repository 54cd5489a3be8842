import { setImmediate } from "node:timers/promises";
import pg from "pg";
import { SECOND } from "../../rules/duration.ts";
import { Contention, storageUnavailable } from "../../rules/refusal.ts";
import type { Db } from "../db.ts";
import { postgresDb } from "./db.ts";

/** Connection, resource, operator and system errors, a statement or session timeout, and a read-only standby. */
const STORAGE_FAULT = /^(08|53|57|58|25P03|25006)/;

const LOCK_TIMEOUT = "55P03";

export interface ConnectionOptions {
  /** How long a statement may take. */
  timeoutMs: number;
  /** How long it may wait for a lock, if not 5 s. */
  lockMs?: number;
  /** Statements are prepared, unless a pooler may hand each transaction to another server. */
  planOnce?: boolean;
}

// Publishing and settling look every row up by key, whatever size the statistics claim for the queue.
const PLAN_ONCE = [
  "plan_cache_mode = force_generic_plan",
  ...["enable_seqscan", "enable_hashjoin", "enable_mergejoin"].map((setting) => `${setting} = off`),
];

/** The queue can grow a thousandfold before its statistics say so, and a fresh plan sees its true size. */
const PLAN_LIFE_MS = SECOND;

/** Publishing and settling have fewer shapes than this. */
const MOST_PREPARED = 100;

/** One client of a pool, as the store uses it. Statements are pipelined. */
export class Connection {
  readonly db: Db = postgresDb(this);
  /** The link failed or timed out, and its state is unknown: it must not go back to the pool. */
  broken = false;
  /** Its session is its own, and so settings last beyond a transaction. */
  isDirect = false;
  readonly #client: pg.PoolClient;
  /** Settles once everything sent has been answered, and rejects with the first failure. */
  #answered: Promise<unknown> = Promise.resolve();
  #begin = "begin isolation level read committed";
  /** Names of prepared statements by their text, if this connection prepares them. */
  #prepared: Map<string, string> | undefined;
  #plannedAt = 0;

  private constructor(client: pg.PoolClient) {
    this.#client = client;
    closeWithoutWaiting(client);
    client.on("error", () => {
      this.broken = true;
    });
  }

  static async open(client: pg.PoolClient, options: ConnectionOptions): Promise<Connection> {
    const connection = new Connection(client);
    const [server] = (await connection.query(
      "select pg_backend_pid() as pid, current_setting('synchronous_commit') as commit",
    )) as [{ pid: number; commit: string }];
    connection.isDirect = isDirect(client, server.pid);

    const { timeoutMs, lockMs = 5 * SECOND, planOnce } = options;
    const settings = [
      // The server ends a statement just before the client gives up on it. Otherwise it would run on, unseen.
      `statement_timeout = ${Math.round(timeoutMs * 0.9)}`,
      `lock_timeout = ${lockMs}`,
      // This frees the locks of a frozen node before its lease ends and others want them.
      "idle_in_transaction_session_timeout = '8s'",
      // Compiling a statement takes far longer than any of Relay's should run.
      "jit = off",
      // A 202 promises that the event is on disk.
      ...(server.commit === "off" ? ["synchronous_commit = on"] : []),
    ];
    if (!connection.isDirect) {
      connection.#begin += settings.map((setting) => `; set local ${setting}`).join("");
      return connection;
    }
    if (planOnce) {
      connection.#prepared = new Map();
      settings.push(...PLAN_ONCE);
    }
    await connection.query(settings.map((setting) => `set ${setting}`).join("; "));
    return connection;
  }

  async query(text: string, values?: readonly unknown[]): Promise<unknown[]> {
    const earlier = this.#answered;
    const result = this.#transmit(text, values);
    // In turn: a failure makes the later statements fail too, and only the first says why.
    this.#answered = earlier.then(() => result);
    result.catch(() => {});
    try {
      await this.#answered;
      return (await result).rows;
    } catch (error) {
      if (error instanceof pg.DatabaseError && error.code === LOCK_TIMEOUT) throw new Contention(error);
      if (error instanceof pg.DatabaseError && !STORAGE_FAULT.test(error.code ?? "")) throw error;
      this.broken = true;
      throw storageUnavailable(error);
    }
  }

  /** In a transaction, sends a statement without waiting. If it fails, so do the later ones and the commit. */
  send(text: string, values?: readonly unknown[]): void {
    this.query(text, values).catch(() => {});
  }

  begin(): void {
    const isStale = this.#prepared && performance.now() - this.#plannedAt > PLAN_LIFE_MS;
    if (isStale) this.#plannedAt = performance.now();
    this.send(isStale ? `${this.#begin}; discard plans` : this.#begin);
  }

  /**
   * Forgets a failure, so that the connection can be used again. Work that failed may have other branches
   * still running, and these end first: after a rollback, their statements would each commit.
   */
  async recover(): Promise<void> {
    for (let awaited: unknown; awaited !== this.#answered; await setImmediate()) {
      awaited = this.#answered;
      await this.#answered.catch(() => {});
    }
    this.#answered = Promise.resolve();
  }

  #transmit(text: string, values: readonly unknown[] | undefined): Promise<pg.QueryResult> {
    // Statements that follow each other at once leave in one packet.
    const stream = streamOf(this.#client);
    stream.cork();
    process.nextTick(() => stream.uncork());
    if (values && this.#prepared && this.#prepared.size < MOST_PREPARED && !this.#prepared.has(text)) {
      this.#prepared.set(text, `relay_${this.#prepared.size}`);
    }
    return this.#client.query({ text, values: values as unknown[], name: this.#prepared?.get(text) });
  }
}

/** A pooler greets its clients with a process id of its own making, and not the server's. */
export function isDirect(client: pg.ClientBase, serverPid: number): boolean {
  return (client as { processID?: number }).processID === serverPid;
}

/** A half-open connection would never answer a goodbye, and would keep the process from ending. */
export function closeWithoutWaiting(client: pg.ClientBase): void {
  const stream = streamOf(client);
  stream.once("finish", () => stream.destroy());
}

function streamOf(client: pg.ClientBase) {
  return (client as pg.Client).connection.stream;
}
