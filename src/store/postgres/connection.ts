import { PostgresAdapter, PostgresIntrospector, PostgresQueryCompiler, sql } from "kysely";
import pg from "pg";
import { storageUnavailable } from "../../rules/refusal.ts";
import { type Db, queryBuilder, WINDOW_COLUMNS, type WindowRow } from "../db.ts";

/** Connection, resource, operator and system errors, a lock or session timeout, and a read-only standby. */
const STORAGE_FAULT = /^(08|53|57|58|55P03|25P03|25006)/;

/** One client of a pool, as store operations use it. */
export class Connection {
  readonly db: Db;
  /** The link failed or timed out, and its state is unknown: it must not go back to the pool. */
  broken = false;
  readonly #client: pg.ClientBase;

  constructor(client: pg.ClientBase) {
    this.#client = client;
    this.db = postgresDb((text, values) => this.query(text, values));
    client.on("error", () => {
      this.broken = true;
    });
  }

  /** Statements are unnamed and nothing is set for the session, so a transaction pooler can sit in between. */
  async query(text: string, values?: readonly unknown[]): Promise<unknown[]> {
    try {
      return (await this.#client.query(text, values as unknown[])).rows;
    } catch (error) {
      if (error instanceof pg.DatabaseError && !STORAGE_FAULT.test(error.code ?? "")) throw error;
      this.broken = true;
      throw storageUnavailable(error);
    }
  }
}

function postgresDb(query: Connection["query"]): Db {
  return {
    sql: queryBuilder(
      {
        createAdapter: () => new PostgresAdapter(),
        createQueryCompiler: () => new PostgresQueryCompiler(),
        createIntrospector: (db) => new PostgresIntrospector(db),
      },
      (compiled) => query(compiled.sql, compiled.parameters),
    ).withSchema("relay"),
    time: sql`(extract(epoch from clock_timestamp()) * 1000)::bigint`,
    wakeups: [],

    oneOf: (column, values) => sql`${sql.ref(column)} = any(${values})`,

    async insertAll(table, rows, onConflict = "") {
      if (!rows[0]) return;
      const columns = Object.keys(rows[0]);
      await query(
        `insert into relay.${table} (${columns})
         select ${columns} from json_populate_recordset(null::relay.${table}, $1) ${onConflict}`,
        [JSON.stringify(rows)],
      );
    },

    lock: (select, table, mode, options) =>
      select.modifyEnd(sql.raw(`for ${mode} of ${table}${options?.skipLocked ? " skip locked" : ""}`)),

    readWindows: (requests) =>
      query(
        `select head.* from unnest($1::text[], $2::integer[]) as asked (endpoint_id, size), lateral (
           select ${WINDOW_COLUMNS} from relay.queue where endpoint_id = asked.endpoint_id
           order by epoch, due_at, id limit asked.size
         ) as head`,
        [requests.map((request) => request.endpoint_id), requests.map((request) => request.limit)],
      ) as Promise<WindowRow[]>,
  };
}
