// Copies a SQLite store into PostgreSQL in one transaction. SQLite's catalog names the tables and columns,
// and PostgreSQL's their types. Each value travels as text for PostgreSQL to read as its column's type,
// so 1 becomes true, and JSON keeps its spelling.

import type Database from "better-sqlite3";
import { HOUR } from "../../rules/duration.ts";
import { MIB } from "../../rules/limits.ts";
import { markMoved } from "../../settings/data-folder.ts";
import type { Connection } from "../postgres/connection.ts";
import { Pool } from "../postgres/pool.ts";
import { migratePostgres } from "../postgres/schema.ts";
import { POLLED } from "../queue/lanes.ts";
import { openSqlite } from "../sqlite/backend.ts";
import { type KeyFiles, keyFilesOf, openSource, requireDatabase } from "./source.ts";

/** Enough that round trips do not count, and a small part of any heap. */
const BATCH_BYTES = 2 * MIB;

/** Roughly what a value takes besides its text. */
const VALUE_BYTES = 32;

/** The target's triggers fill it as the events and deliveries arrive. */
const REBUILT_TABLE = "log_marks";

type Table = { name: string; rows: number };
type Target = Pick<Connection, "query">;

export async function copyToPostgres(
  dataDir: string,
  url: string,
  onProgress: (done: number, total: number) => void,
): Promise<{ rows: number; tables: number; keyFiles: KeyFiles }> {
  requireDatabase(dataDir);
  // Takes the folder's lock, and brings the schema to the version that the target will have.
  const lock = await openSqlite(dataDir);
  const source = openSource(dataDir);
  const pool = new Pool(url, { size: 1, timeoutMs: HOUR });
  try {
    const keyFiles = keyFilesOf(dataDir, source);
    const tables = tablesOf(source);
    const total = tables.reduce((sum, table) => sum + table.rows, 0);
    // Also before migrating, which must not touch a database that is in use.
    await pool.transaction(claimEmpty);
    await migratePostgres(url);
    await pool.transaction(async (target) => {
      await claimEmpty(target);
      await target.query("delete from relay.meta");
      let done = 0;
      for (const table of tables) {
        await copyTable(source, target, table, (rows) => {
          done += rows;
          onProgress(done, total);
        });
      }
      // No node of the old store lives on in the new one. Opening the source empties `nodes` itself.
      await target.query("update relay.lanes set owner = null where owner <> $1", [POLLED]);
      // Before the commit: after a crash in between, a refusal to start does less harm than sending twice.
      markMoved(dataDir);
    });
    return { rows: total, tables: tables.length, keyFiles };
  } finally {
    await pool.close();
    source.close();
    await lock.close();
  }
}

function tablesOf(source: Database.Database): Table[] {
  const names = source
    .prepare<[], string>("select name from sqlite_schema where type = 'table' and name not glob 'sqlite_*'")
    .pluck()
    .all();
  const count = (name: string) => Number(source.prepare(`select count(*) from "${name}"`).pluck().get());
  return names.filter((name) => name !== REBUILT_TABLE).map((name) => ({ name, rows: count(name) }));
}

/** Refuses a database that holds anything but its schema, and keeps others out until the transaction ends. */
async function claimEmpty(target: Target): Promise<void> {
  const tables = (await target.query(
    "select tablename as name from pg_tables where schemaname = 'relay' and tablename <> 'meta' order by 1",
  )) as { name: string }[];
  const refuseData = async () => {
    for (const { name } of tables) {
      const [row] = await target.query(`select from relay."${name}" limit 1`);
      if (row)
        throw new Error(`the PostgreSQL database already has data (in relay.${name}); use an empty one`);
    }
  };
  // First without locks, which would stall a Relay that is running there.
  await refuseData();
  for (const { name } of tables) await target.query(`lock table relay."${name}" in exclusive mode`);
  await refuseData();
}

async function copyTable(
  source: Database.Database,
  target: Target,
  { name, rows }: Table,
  onRows: (rows: number) => void,
): Promise<void> {
  const select = source.prepare<[], unknown[]>(`select * from "${name}"`).raw().safeIntegers();
  const columns = select.columns().map((column) => column.name);
  const types = await columnTypes(target, name);
  const arrays = columns.map((column, index) => {
    if (!types.has(column)) throw new Error(`PostgreSQL's schema has no place for ${name}.${column}`);
    return `$${index + 1}::${types.get(column)}[]`;
  });
  const insert = `insert into relay."${name}" (${columns.map((column) => `"${column}"`)})
    select * from unnest(${arrays})`;

  for (const batch of batchesOf(select.iterate())) {
    const values = columns.map((_, index) => batch.map((row) => row[index]));
    await target.query(insert, values);
    onRows(batch.length);
  }

  const [{ count }] = (await target.query(`select count(*) from relay."${name}"`)) as [{ count: number }];
  if (count !== rows) throw new Error(`${name} has ${rows} rows, but ${count} arrived`);
  // Without statistics, the first queries would be planned for an empty table.
  await target.query(`analyze relay."${name}"`);
}

async function columnTypes(target: Target, table: string): Promise<Map<string, string>> {
  const columns = (await target.query(
    "select attname as name, format_type(atttypid, null) as type from pg_attribute where attrelid = to_regclass($1)",
    [`relay."${table}"`],
  )) as { name: string; type: string }[];
  return new Map(columns.map(({ name, type }) => [name, type]));
}

function* batchesOf(rows: Iterable<unknown[]>): Generator<unknown[][]> {
  let batch: unknown[][] = [];
  let bytes = 0;
  for (const row of rows) {
    batch.push(row);
    for (const value of row) bytes += VALUE_BYTES + ((value as { length?: number } | null)?.length ?? 0);
    if (bytes < BATCH_BYTES) continue;
    yield batch;
    [batch, bytes] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}
