import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { freePort } from "../test/support/ports.ts";
import { startPostgres } from "../test/support/postgres.ts";
import { waitFor } from "../test/support/wait.ts";

/** A freshly started, empty system that takes Relay's calls to create an endpoint and to publish. */
export interface System {
  url: string;
  key: string;
  stop(): Promise<void>;
}

interface Options {
  cpuProfile?: string;
}

export const CONTENDERS = {
  forwarder: () => startNode(["--import", "tsx", pathTo("forwarder.ts")]),

  sqlite(options) {
    const folder = mkdtempSync(join(tmpdir(), "relay-bench-"));
    return startRelay({ RELAY_DATA_DIR: folder }, options, () => rmSync(folder, { recursive: true }));
  },

  async postgres(options) {
    const postgres = await startPostgres({ durable: true });
    return startRelay({ RELAY_DATABASE_URL: postgres.url }, options, postgres.destroy);
  },
} satisfies Record<string, (options: Options) => Promise<System>>;

export type ContenderName = keyof typeof CONTENDERS;

function startRelay(storage: NodeJS.ProcessEnv, { cpuProfile }: Options, cleanUp: () => unknown) {
  const profiling = cpuProfile ? ["--cpu-prof", `--cpu-prof-dir=${cpuProfile}`] : [];
  const env = {
    ...storage,
    RELAY_ENCRYPTION_KEY: randomBytes(32).toString("base64"),
    RELAY_ALLOW_HTTP: "true",
    RELAY_ALLOWED_NETWORKS: "127.0.0.1",
  };
  return startNode([...profiling, pathTo("../dist/cli/main.js"), "serve"], env, cleanUp);
}

async function startNode(
  args: string[],
  env: NodeJS.ProcessEnv = {},
  cleanUp?: () => unknown,
): Promise<System> {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const key = randomBytes(24).toString("hex");
  const child = spawn(process.execPath, args, {
    env: { ...env, RELAY_PORT: `${port}`, RELAY_ADMIN_KEY: key },
    stdio: ["ignore", "ignore", "inherit"],
  });
  const exited = once(child, "exit");
  const stop = async () => {
    child.kill();
    await exited;
    await cleanUp?.();
  };

  try {
    await waitFor(`${url} to be ready`, async () => {
      if (child.exitCode !== null) throw new Error(`node ${args.join(" ")} exited with ${child.exitCode}`);
      return (await fetch(`${url}/readyz`).catch(() => undefined))?.ok;
    });
  } catch (error) {
    await stop();
    throw error;
  }
  return { url, key, stop };
}

function pathTo(file: string): string {
  return fileURLToPath(new URL(file, import.meta.url));
}
