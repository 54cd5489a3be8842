import {
  type Compilable,
  type CompiledQuery,
  type DatabaseConnection,
  type Dialect,
  DummyDriver,
  type Expression,
  type Insertable,
  Kysely,
  type QueryResult,
  type RawBuilder,
  type SelectQueryBuilder,
  type SqlBool,
  type Updateable,
} from "kysely";
import type { LaneRow, QueueRow, Tables } from "./tables.ts";

/** Tells a lane's owner, or any node if it has none, to look at it. A hint: a periodic read makes up for a lost one. */
export type Wakeup = Pick<LaneRow, "endpoint_id" | "account" | "version" | "owner">;

export function wakeupOf({ endpoint_id, account, version, owner }: Wakeup): Wakeup {
  return { endpoint_id, account, version, owner };
}

/** The words in which the two databases' table definitions differ. */
export interface SchemaWords {
  /** Text that sorts by its bytes. */
  id: string;
  /** Follows a table of small rows that are best stored in the order of their primary key. */
  clustered: string;
  /** For what has little in common, such as triggers. */
  database: "sqlite" | "postgres";
}

export type RowLock = "key share" | "no key update" | "update";

/** Asks for the first `limit` deliveries in a lane's queue. */
export interface WindowRequest {
  endpoint_id: string;
  limit: number;
}

export const WINDOW_COLUMNS = [
  "id",
  "endpoint_id",
  "event_id",
  "module",
  "size",
  "attempts",
  "epoch",
  "due_at",
] as const;

/** A pending delivery, as much of it as its lane's owner holds in memory, and the version of the lane at which it was pending. */
export type Queued = Pick<QueueRow, (typeof WINDOW_COLUMNS)[number]> & Pick<LaneRow, "version">;

/** Whether a database that answers also takes new events, and if not, why. */
export type Writability = "writable" | "full" | "read_only";

export type ScrubState = "idle" | "working" | "blocked";

/** Clears what has been erased out of the database's files. */
export interface Scrubber {
  /** Call in the transaction that erases. The request is stored with it, and so outlasts a crash. */
  request(): void;
  /** Does a few milliseconds of the work. Call outside any transaction. */
  step(): ScrubState;
}

/** What a query works with: a query builder, and the few things that the two databases do differently. */
export interface Db {
  readonly sql: Kysely<Tables>;
  /** The database's own time, which all nodes agree on. */
  readonly time: RawBuilder<number>;
  /** Sent once the transaction has committed. */
  readonly wakeups: Wakeup[];

  /** `column in (...)` with a single parameter, however long the list. */
  oneOf(column: string, values: readonly string[]): Expression<SqlBool>;
  /** Whether a text column has `text` in it, in any case and any alphabet. It reads every row that it is asked of. */
  mentions(column: string, text: string): Expression<SqlBool>;
  /** A table with a row for each element, whose JSON is the column `value`. */
  elementsOf(list: readonly unknown[]): Expression<unknown>;
  /** A table to select from. SQLite is made to use the index; PostgreSQL has statistics, and chooses for itself. */
  indexedBy<T extends keyof Tables>(table: T, index: string): T;
  /**
   * For the rest of a transaction that takes one slice of a long job. PostgreSQL's statistics often say that
   * few rows are left, and it would then read and sort all of them for every slice.
   */
  keepToIndexes(): void;
  /** A value for a JSON column, in the form that `insertAll` takes. */
  json(value: unknown): string;
  /** The size of a text or JSON column, which the database can tell without sending the value. */
  bytesIn(column: string): Expression<number | null>;
  /**
   * Inserts any number of rows that have the same fields. A failure may show only later in the
   * transaction. `onConflict` is a clause that both databases understand.
   */
  insertAll<T extends keyof Tables>(
    table: T,
    rows: Insertable<Tables[T]>[],
    onConflict?: string,
  ): Promise<void>;
  /** Sets the given fields of any number of rows, each found by its id. A failure may show only later. */
  updateAll<T extends "endpoints">(table: T, rows: (Updateable<Tables[T]> & { id: string })[]): Promise<void>;
  /** Runs a statement whose answer nobody needs, without a round trip of its own. A failure may show only later. */
  send(query: Compilable): void;
  /** Locks the rows of `table` that the query selects. SQLite has one writer, and needs no lock. */
  lock<D, T extends keyof D, O>(
    query: SelectQueryBuilder<D, T, O>,
    table: T & string,
    mode: RowLock,
    options?: { skipLocked: boolean },
  ): SelectQueryBuilder<D, T, O>;
  /** Each lane's first rows, by epoch, turn and due time. */
  readWindows(requests: WindowRequest[]): Promise<Queued[]>;
  writability(): Promise<Writability>;
  /** Only SQLite's writer has one. PostgreSQL's files are the server's own. */
  readonly scrubber?: Scrubber;
}

/** A query builder on one open connection. The store begins and ends transactions itself. */
export function queryBuilder(
  dialect: Omit<Dialect, "createDriver">,
  execute: (query: CompiledQuery) => Promise<unknown[]> | unknown[],
): Kysely<Tables> {
  const connection: DatabaseConnection = {
    executeQuery: async <R>(query: CompiledQuery) => ({ rows: await execute(query) }) as QueryResult<R>,
    streamQuery() {
      throw new Error("The store reads in pages, not in streams");
    },
  };
  const driver = Object.assign(new DummyDriver(), { acquireConnection: async () => connection });
  return new Kysely({ dialect: { ...dialect, createDriver: () => driver } });
}
