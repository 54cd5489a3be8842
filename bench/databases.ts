import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { queryPostgres, startPostgres } from "../test/support/postgres.ts";
import type { Bench } from "./bench.ts";
import type { Defer } from "./scope.ts";

export const DATABASES = ["sqlite", "postgres"] as const;
export type DatabaseName = (typeof DATABASES)[number];

export interface Database {
  /** The setting that points a contender at it. */
  env: NodeJS.ProcessEnv;
  query<Row>(sql: string): Promise<Row[]>;
  /** What it takes on disk. PostgreSQL's write-ahead log belongs to the whole cluster, and is not counted. */
  bytes(): Promise<number>;
  /** Runs a bulk load, and leaves no work behind for a measurement to pay for. */
  load(statements: string[]): Promise<void>;
  /** Nothing may be using the original. */
  copy(defer: Defer): Promise<Database>;
}

export async function emptyDatabase(bench: Bench, name: DatabaseName, defer: Defer): Promise<Database> {
  if (name === "sqlite") return sqlite(tempFolder(defer));
  const cluster = await bench.once("PostgreSQL", async () => {
    const { url, destroy } = await startPostgres({ durable: true });
    bench.defer(destroy);
    return url;
  });
  return postgres(cluster, "template0", defer);
}

export function tempFolder(defer: Defer): string {
  const folder = fs.mkdtempSync(join(tmpdir(), "relay-bench-"));
  const remove = () => {
    process.off("exit", remove);
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  };
  process.once("exit", remove);
  defer(remove);
  return folder;
}

function sqlite(folder: string): Database {
  const file = join(folder, "relay.db");
  async function connected<T>(work: (connection: Sqlite.Database) => T): Promise<T> {
    const connection = new Sqlite(file);
    try {
      return work(connection);
    } finally {
      connection.close();
    }
  }

  return {
    env: { RELAY_DATA_DIR: folder },
    query: <Row>(sql: string) => connected((connection) => connection.prepare<[], Row>(sql).all()),

    async bytes() {
      const sizes = fs.readdirSync(folder).map((name) => fs.statSync(join(folder, name)).size);
      return sizes.reduce((sum, size) => sum + size, 0);
    },

    load: (statements) =>
      connected((connection) => {
        // A write-ahead log would write every page twice. Relay turns it on again as it starts.
        connection.pragma("journal_mode = DELETE");
        connection.pragma("cache_size = -200000");
        connection.exec(`begin; ${statements.join(";")}; commit`);
      }),

    async copy(defer) {
      const copy = tempFolder(defer);
      await fs.promises.copyFile(file, join(copy, "relay.db"), fs.constants.COPYFILE_FICLONE);
      const handle = await fs.promises.open(join(copy, "relay.db"), "r+");
      await handle.sync().finally(() => handle.close());
      return sqlite(copy);
    },
  };
}

async function postgres(cluster: string, template: string, defer: Defer): Promise<Database> {
  const name = `bench_${randomUUID().replaceAll("-", "")}`;
  // Copying files ends with a checkpoint, so each run starts with nothing left to flush.
  await queryPostgres(cluster, `create database ${name} template ${template} strategy file_copy`);
  defer(() => queryPostgres(cluster, `drop database ${name} with (force)`));
  const url = new URL(name, cluster).href;

  return {
    env: { RELAY_DATABASE_URL: url },
    query: (sql) => queryPostgres(url, sql),

    async bytes() {
      const [row] = await queryPostgres<{ bytes: number }>(
        url,
        `select pg_database_size('${name}') as bytes`,
      );
      return Number(row?.bytes);
    },

    async load(statements) {
      await queryPostgres(url, statements.join(";"));
      await queryPostgres(url, "vacuum analyze");
    },

    copy: (deferCopy) => postgres(cluster, name, deferCopy),
  };
}
