import { PostgresAdapter, PostgresIntrospector, PostgresQueryCompiler, sql } from "kysely";
import { distinct, slicesOf } from "../../runtime/collections.ts";
import { pacer } from "../../runtime/pacer.ts";
import { type Db, type Queued, queryBuilder, WINDOW_COLUMNS } from "../db.ts";
import type { Connection } from "./connection.ts";

/** Other transactions share the thread, and wait while one statement is encoded. */
const ROWS_PER_INSERT = 1000;

export function postgresDb(connection: Pick<Connection, "query" | "send"> & { broken?: boolean }): Db {
  return {
    sql: queryBuilder(
      {
        createAdapter: () => new PostgresAdapter(),
        createQueryCompiler: () => new PostgresQueryCompiler(),
        createIntrospector: (db) => new PostgresIntrospector(db),
      },
      (compiled) => connection.query(compiled.sql, compiled.parameters),
    ).withSchema("relay"),
    time: sql`(extract(epoch from clock_timestamp()) * 1000)::bigint`,
    wakeups: [],

    oneOf: (column, values) => sql`${sql.ref(column)} = any(${values})`,

    mentions: (column, text) => sql`${sql.ref(column)} ~ ${inAnyCase(text)}`,

    elementsOf: (list) => sql`jsonb_array_elements(${JSON.stringify(list)})`,

    indexedBy: (table) => table,

    keepToIndexes: () => connection.send("set local enable_seqscan = off; set local enable_bitmapscan = off"),

    // The rows travel as JSON already, where text would be stored as one JSON string.
    json: (value) => value as string,

    bytesIn: (column) => sql`octet_length(${sql.ref(column)}::text)`,

    async insertAll(table, rows, onConflict = "") {
      if (!rows[0]) return;
      const columns = Object.keys(rows[0]);
      const giveWay = pacer();
      for (const slice of slicesOf(rows, ROWS_PER_INSERT)) {
        await giveWay();
        connection.send(
          `insert into relay.${table} (${columns})
           select ${columns} from json_populate_recordset(null::relay.${table}, $1) ${onConflict}`,
          [JSON.stringify(slice)],
        );
      }
    },

    async updateAll(table, rows) {
      if (!rows[0]) return;
      const columns = Object.keys(rows[0]).filter((column) => column !== "id");
      connection.send(
        `update relay.${table} set ${columns.map((column) => `${column} = given.${column}`)}
         from json_populate_recordset(null::relay.${table}, $1) as given where ${table}.id = given.id`,
        [JSON.stringify(rows)],
      );
    },

    send(query) {
      const { sql: text, parameters } = query.compile();
      connection.send(text, parameters);
    },

    lock: (select, table, mode, options) =>
      select.modifyEnd(sql.raw(`for ${mode} of ${table}${options?.skipLocked ? " skip locked" : ""}`)),

    readWindows: (requests) =>
      connection.query(
        `select head.*, (select version from relay.lanes where endpoint_id = asked.endpoint_id) as version
         from unnest($1::text[], $2::integer[]) as asked (endpoint_id, size), lateral (
           select ${WINDOW_COLUMNS} from relay.queue where endpoint_id = asked.endpoint_id
           order by epoch, turn, due_at, id limit asked.size
         ) as head`,
        [requests.map((request) => request.endpoint_id), requests.map((request) => request.limit)],
      ) as Promise<Queued[]>,

    async writability() {
      // This is on for a standby, and wherever `default_transaction_read_only` is set.
      const [row] = await connection.query("show transaction_read_only");
      if ((row as { transaction_read_only: string }).transaction_read_only === "off") return "writable";
      // A session keeps the setting and the server that it began with, so the next look needs a new one.
      connection.broken = true;
      return "read_only";
    },
  };
}

/** A pattern that spells out both cases of each letter, since `ilike` knows only the letters of the database's locale. */
function inAnyCase(text: string): string {
  const patterns = [...text].map((character) => {
    const cases = distinct([character, character.toLowerCase(), character.toUpperCase()]);
    return cases.length > 1 ? `(?:${cases.join("|")})` : character.replace(/[\\^$.*+?()[\]{}|]/, "\\$&");
  });
  return patterns.join("");
}
