import Database from "better-sqlite3";
import { SqliteAdapter, SqliteIntrospector, SqliteQueryCompiler, sql } from "kysely";
import { LRUCache } from "lru-cache";
import { getOrAdd, slicesOf } from "../../runtime/collections.ts";
import { type Db, type Queued, queryBuilder, type Scrubber, WINDOW_COLUMNS } from "../db.ts";
import type { DiskSpace } from "./space.ts";

type Row = Record<string, unknown>;
type Statement = (parameters: readonly unknown[]) => Row[];

/** Lists with filters come in many shapes; this is several times what a busy server uses. */
const MOST_STATEMENTS = 1000;

/** A statement keeps its place in each index from row to row, which saves a third of the work. */
const ROWS_PER_INSERT = 32;

/** SQLite has neither type, but reports what each column was declared as. */
const DECODERS: Record<string, (value: unknown) => unknown> = {
  boolean: Boolean,
  json: (text) => JSON.parse(String(text)),
};

export function openDatabase(file: string, readonly: boolean): Database.Database {
  const database = new Database(file, { readonly });
  if (!readonly) {
    database.pragma("journal_mode = WAL");
    // A 202 promises that the event is on disk. On macOS only `fullfsync` gets it there.
    database.pragma("synchronous = FULL");
    database.pragma("fullfsync = ON");
    database.pragma("journal_size_limit = 67108864");
    // A statement of several rows notes how to undo itself, and would otherwise do so in a file.
    database.pragma("temp_store = MEMORY");
    // Always, and not only for an erasure: a page that the purge has freed holds an account's data too.
    database.pragma("secure_delete = ON");
  }
  return database;
}

export function sqliteDb(database: Database.Database, scrubber?: Scrubber, space?: DiskSpace): Db {
  const statements = new LRUCache<string, Statement>({
    max: MOST_STATEMENTS,
    memoMethod: (text) => prepare(database, text),
  });
  const prepared = (text: string) => statements.memo(text);
  // SQLite's own `lower` and `like` know only the English letters.
  database.function("mentions", (value, lowerCase) => Number(value?.toLowerCase().includes(lowerCase) ?? 0));

  return {
    sql: queryBuilder(
      {
        createAdapter: () => new SqliteAdapter(),
        createQueryCompiler: () => new SqliteQueryCompiler(),
        createIntrospector: (db) => new SqliteIntrospector(db),
      },
      (query) => prepared(query.sql)(query.parameters),
    ),
    time: sql`cast(unixepoch('subsec') * 1000 as integer)`,
    wakeups: [],
    scrubber,

    oneOf: (column, values) =>
      sql`${sql.ref(column)} in (select value from json_each(${JSON.stringify(values)}))`,

    mentions: (column, text) => sql`mentions(${sql.ref(column)}, ${text.toLowerCase()})`,

    elementsOf: (list) => sql`json_each(${JSON.stringify(list)})`,

    // The subquery has the table's name and columns, which is all that the builder's types ask of it.
    indexedBy: (table, index) => sql.raw(`(select * from ${table} indexed by ${index})`).as(table) as never,

    keepToIndexes() {},

    json: (value) => JSON.stringify(value),

    bytesIn: (column) => sql`octet_length(${sql.ref(column)})`,

    async insertAll(table, rows: Row[], onConflict = "") {
      if (!rows[0]) return;
      const columns = Object.keys(rows[0]);
      // A failure undoes the whole transaction, so a statement need not note how to undo itself, which is a fifth of
      // the work. Not for a table with triggers, whose own statements would take this rule over.
      const verb = ["queue", "event_tags", "tagged"].includes(table) ? "insert or fail" : "insert";
      const insert = (count: number) =>
        prepared(
          `${verb} into ${table} (${columns}) values ${Array(count).fill(`(${columns.map(() => "?")})`)} ${onConflict}`,
        );
      const byCount = new Map<number, Statement>();
      for (const slice of slicesOf(rows, ROWS_PER_INSERT)) {
        const values = [];
        for (const row of slice) for (const column of columns) values.push(row[column]);
        getOrAdd(byCount, slice.length, () => insert(slice.length))(values);
      }
    },

    async updateAll(table, rows: Row[]) {
      if (!rows[0]) return;
      const columns = Object.keys(rows[0]).filter((column) => column !== "id");
      const update = prepared(`update ${table} set ${columns.map((column) => `${column} = ?`)} where id = ?`);
      for (const row of rows) update([...columns.map((column) => row[column]), row.id]);
    },

    send(query) {
      const { sql: text, parameters } = query.compile();
      prepared(text)(parameters);
    },

    lock: (query) => query,

    writability: async () => space?.writability() ?? "read_only",

    async readWindows(requests) {
      const read = prepared(
        `select ${WINDOW_COLUMNS}, (select version from lanes where endpoint_id = ?) as version
         from queue where endpoint_id = ? order by epoch, turn, due_at, id limit ?`,
      );
      return requests.flatMap(
        ({ endpoint_id, limit }) => read([endpoint_id, endpoint_id, limit]) as Queued[],
      );
    },
  };
}

function prepare(database: Database.Database, text: string): Statement {
  const statement = database.prepare<unknown[], Row>(text);
  if (!statement.reader) {
    return (parameters) => {
      statement.run(parameters.map(encode));
      return [];
    };
  }
  const encoded = statement.columns().flatMap(({ name, type }) => {
    const decode = DECODERS[type ?? ""];
    return decode ? [{ name, decode }] : [];
  });
  return (parameters) => {
    const rows = statement.all(...parameters.map(encode));
    for (const { name, decode } of encoded) {
      for (const row of rows) if (row[name] !== null) row[name] = decode(row[name]);
    }
    return rows;
  };
}

function encode(value: unknown): unknown {
  return typeof value === "boolean" ? Number(value) : value;
}
