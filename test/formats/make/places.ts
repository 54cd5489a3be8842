import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import Sqlite from "better-sqlite3";
import { queryPostgres, startPostgres } from "../../support/postgres.ts";
import type { Database, Storage } from "../../support/storage.ts";

/** A throwaway database for a release to write in. The tests' own storage works only inside a test. */
export interface Place extends Storage {
  database: Database;
  /** The sample's file. The release must have stopped. */
  dump(): Buffer | string;
  destroy(): Promise<void>;
}

export async function sqlitePlace(): Promise<Place> {
  const folder = mkdtempSync(join(tmpdir(), "relay-sample-"));
  const file = join(folder, "relay.db");
  return {
    database: "sqlite",
    env: { RELAY_DATA_DIR: folder },
    async query<Row>(sql: string) {
      const connection = new Sqlite(file, { readonly: true });
      try {
        return connection.prepare<[], Row>(sql).all();
      } finally {
        connection.close();
      }
    },
    dump: () => gzipSync(readFileSync(file), { level: 9 }),
    destroy: async () => rmSync(folder, { recursive: true }),
  };
}

export async function postgresPlace(): Promise<Place> {
  const { url, destroy } = await startPostgres({ durable: false });
  return {
    database: "postgres",
    env: { RELAY_DATABASE_URL: url },
    query: (sql) => queryPostgres(url, sql),
    dump() {
      // With `--inserts` a driver can load it, where COPY would need psql.
      const options = ["--schema=relay", "--no-owner", "--inserts", url];
      const dump = execFileSync("pg_dump", options, { encoding: "utf8" });
      // The comments tell of the server that was dumped, and only psql reads `\restrict`.
      const plain = dump.replace(/^(--|\\(un)?restrict ).*\n/gm, "").replace(/\n{3,}/g, "\n\n");
      return `${plain.trim()}\n`;
    },
    destroy,
  };
}
