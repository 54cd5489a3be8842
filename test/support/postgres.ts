import { type ChildProcess, execFile, execFileSync, spawn, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { freePort } from "./ports.ts";
import { waitFor } from "./wait.ts";

export const HOW_TO_GET_POSTGRES =
  "Install version 15 or later: `sudo apt-get install postgresql` or `brew install postgresql@17`.";

/** A throwaway cluster on loopback. */
export interface Postgres {
  /** Of its `postgres` database. */
  url: string;
  /** Of the server's first process, while it runs. */
  readonly pid: number | undefined;
  /** Drops every connection and shuts down, keeping the data. `immediate` leaves it to crash recovery. */
  stop(mode?: "fast" | "immediate"): Promise<void>;
  /** Starts again on the same port. */
  start(): Promise<void>;
  /** Stops and deletes the data. */
  destroy(): Promise<void>;
}

/** The folder with PostgreSQL's server programs, if they are installed. */
export function findPostgres(): string | undefined {
  const versionsIn = (parent: string, prefix = "") =>
    (fs.existsSync(parent) ? fs.readdirSync(parent) : [])
      .filter((name) => name.startsWith(prefix))
      .sort((a, b) => b.localeCompare(a, "en", { numeric: true }))
      .map((name) => join(parent, name, "bin"));
  return [
    ...(process.env.PATH ?? "").split(delimiter),
    spawnSync("pg_config", ["--bindir"], { encoding: "utf8" }).stdout?.trim(),
    ...versionsIn("/usr/lib/postgresql"),
    ...versionsIn("/opt/homebrew/opt", "postgresql"),
    ...versionsIn("/usr/local/opt", "postgresql"),
  ].find((folder) => folder && ["initdb", "postgres"].every((name) => fs.existsSync(join(folder, name))));
}

/** `durable` keeps PostgreSQL's own settings. Without it nothing is flushed, and many more may connect. */
export async function startPostgres({
  durable,
  parent = tmpdir(),
}: {
  durable: boolean;
  parent?: string;
}): Promise<Postgres> {
  const programs = findPostgres();
  if (!programs) throw new Error(`PostgreSQL is not installed. ${HOW_TO_GET_POSTGRES}`);

  const folder = fs.mkdtempSync(join(parent, "relay-postgres-"));
  const user = unprivilegedUser();
  if (user) fs.chownSync(folder, user.uid, user.gid);
  const options = { ...user, cwd: folder, env: { ...process.env, LC_ALL: "C" } };
  const password = randomUUID();
  fs.writeFileSync(join(folder, "password"), password);
  // SCRAM is slow on purpose, and the tests open thousands of connections.
  const auth = durable ? "scram-sha-256" : "md5";
  await promisify(execFile)(
    join(programs, "initdb"),
    ["-D", "data", "-U", "postgres", "-E", "UTF8", `--auth=${auth}`, "--pwfile=password", "--no-sync"],
    options,
  );

  const port = await freePort();
  const url = `postgres://postgres:${password}@127.0.0.1:${port}/postgres`;
  const settings = [`port=${port}`, "listen_addresses=127.0.0.1", "unix_socket_directories="];
  if (!durable) settings.push("fsync=off", "full_page_writes=off", "max_connections=500");
  const args = ["-D", "data", ...settings.flatMap((setting) => ["-c", setting])];

  let server: ChildProcess | undefined;
  const isRunning = () => server?.exitCode === null && server.signalCode === null;
  const abandon = () => {
    server?.kill("SIGQUIT");
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  };
  process.once("exit", abandon);

  const postgres: Postgres = {
    url,
    get pid() {
      return isRunning() ? server?.pid : undefined;
    },
    async start() {
      let log = "";
      server = spawn(join(programs, "postgres"), args, { ...options, stdio: ["ignore", "ignore", "pipe"] });
      server.stderr?.on("data", (chunk) => {
        log = (log + chunk).slice(-10_000);
      });
      await waitFor("PostgreSQL to start", () => {
        if (!isRunning()) throw new Error(`PostgreSQL did not start:\n${log}`);
        return queryPostgres(url, "SELECT 1").catch(() => false);
      });
    },
    async stop(mode = "fast") {
      if (isRunning() && server?.kill(mode === "fast" ? "SIGINT" : "SIGQUIT")) await once(server, "exit");
    },
    async destroy() {
      await postgres.stop();
      process.off("exit", abandon);
      abandon();
    },
  };
  await postgres.start();
  return postgres;
}

/** Big integers come back as numbers, as they do from SQLite. */
export function testClientConfig(url: string): pg.ClientConfig {
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  return { connectionString: url, options: "-c search_path=relay,public", types };
}

/** Runs SQL on a connection of its own. */
export async function queryPostgres<Row>(url: string, sql: string): Promise<Row[]> {
  const client = new pg.Client(testClientConfig(url));
  // A connection that the server drops fails the query too.
  client.on("error", () => {});
  await client.connect();
  try {
    return (await client.query(sql)).rows;
  } finally {
    await client.end();
  }
}

/** An empty database in the cluster at `clusterUrl`. */
export async function createDatabase(clusterUrl: string): Promise<{ url: string; drop(): Promise<void> }> {
  const name = `relay_${randomUUID().replaceAll("-", "")}`;
  await queryPostgres(clusterUrl, `CREATE DATABASE ${name}`);
  return {
    url: new URL(name, clusterUrl).href,
    async drop() {
      await queryPostgres(clusterUrl, `DROP DATABASE ${name} WITH (FORCE)`);
    },
  };
}

/** PostgreSQL and PgBouncer refuse to run as root. */
export function unprivilegedUser(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string) => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  return { uid: id("-u"), gid: id("-g") };
}
