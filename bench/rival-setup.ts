import { execFile, spawnSync } from "node:child_process";
import { promisify } from "node:util";
import { freePort } from "../test/support/ports.ts";
import type { Bench } from "./bench.ts";
import { tempFolder } from "./databases.ts";
import { pathTo, startChild } from "./processes.ts";
import type { Defer } from "./scope.ts";

const execute = promisify(execFile);

/** Installs the rivals' packages, unless they are in place. */
export function installRivals(bench: Bench): Promise<void> {
  return bench.once("the rivals' packages", async () => {
    const cwd = pathTo("rivals");
    if (spawnSync("npm", ["ls"], { cwd }).status === 0) return;
    console.error("Installing the rivals' packages");
    await execute("npm", ["ci", "--ignore-scripts"], { cwd });
  });
}

export function hasRedis(): boolean {
  return spawnSync("redis-server", ["--version"]).status === 0;
}

/** Starts a Redis that flushes every write before it answers. Returns its port. */
export async function startRedis(defer: Defer): Promise<number> {
  const port = await freePort();
  const dir = tempFolder(defer);
  const settings = { bind: "127.0.0.1", port, dir, appendonly: "yes", appendfsync: "always", save: "" };
  const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, `${value}`]);
  const redis = startChild("redis-server", args, { PATH: process.env.PATH });
  defer(() => redis.stop("SIGTERM"));
  await redis.says(/Ready to accept connections/);
  return port;
}
