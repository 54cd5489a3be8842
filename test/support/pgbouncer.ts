import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { onTestFinished } from "vitest";
import { freePort } from "./ports.ts";
import { unprivilegedUser } from "./postgres.ts";
import { temporaryFolder } from "./storage.ts";
import { waitFor } from "./wait.ts";

const program = [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin"]
  .map((folder) => join(folder, "pgbouncer"))
  .find(existsSync);

/** Whether tests can run through PgBouncer here. In CI they must. */
export function hasPgBouncer(): boolean {
  if (program) return true;
  const gap =
    "No test can run through PgBouncer: it is not installed. Run `sudo apt-get install pgbouncer` or `brew install pgbouncer`.";
  if (process.env.CI === "true") throw new Error(`CI must run every test.\n${gap}`);
  console.warn(gap);
  return false;
}

/** Pools the database until the test ends, and returns its URL through the pooler. */
export async function startPgBouncer(
  databaseUrl: string,
  mode: "transaction" | "session" = "transaction",
): Promise<string> {
  if (!program) throw new Error("PgBouncer is not installed; ask `hasPgBouncer` first");
  const url = new URL(databaseUrl);
  const port = await freePort();
  const folder = temporaryFolder();
  chmodSync(folder, 0o755);
  // Few servers, taken in turn, so that a client hardly ever gets the same one twice running.
  const settings = `[databases]
* = host=127.0.0.1 port=${url.port} user=${url.username} password=${url.password}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = any
pool_mode = ${mode}
default_pool_size = 5
server_round_robin = 1
`;
  writeFileSync(join(folder, "pgbouncer.ini"), settings);

  const pooler = spawn(program, ["pgbouncer.ini"], { ...unprivilegedUser(), cwd: folder });
  const exited = once(pooler, "exit");
  onTestFinished(async () => {
    pooler.kill("SIGKILL");
    await exited;
  });
  let log = "";
  pooler.stderr.on("data", (chunk) => {
    log += chunk;
  });
  await waitFor(
    () => `PgBouncer to start:\n${log}`,
    () => log.includes("process up"),
  );
  url.port = String(port);
  return url.href;
}
