import type { Storage } from "../support/storage.ts";

export type Row = Record<string, unknown>;
export type Tables = Record<string, Row[]>;

export async function readTables(storage: Storage): Promise<Tables> {
  const names = await storage.query<{ name: string }>(
    "RELAY_DATA_DIR" in storage.env
      ? "select name from sqlite_schema where type = 'table'"
      : "select tablename as name from pg_tables where schemaname = 'relay'",
  );
  const tables: Tables = {};
  for (const { name } of names) tables[name] = await storage.query(`select * from ${name}`);
  return tables;
}

/** The rows of `before` that are gone or changed, as text. Added tables, columns and rows do not count. */
export function lostRows(before: Tables, after: Tables): string[] {
  return Object.entries(before).flatMap(([table, rows]) => {
    const columns = Object.keys(rows[0] ?? {});
    const textOf = (row: Row) =>
      `${table} ${JSON.stringify(Object.fromEntries(columns.map((column) => [column, row[column]])))}`;
    const kept = new Set(after[table]?.map(textOf));
    return rows.map(textOf).filter((text) => !kept.has(text));
  });
}
