import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { DATABASES, type Database, type DatabaseName, emptyDatabase } from "./databases.ts";
import { internet } from "./internet.ts";
import { pathTo, startChild } from "./processes.ts";
import { installRivals, startRedis } from "./rival-setup.ts";
import type { Run } from "./scenario.ts";

export const CONTENDERS = ["forwarder", ...DATABASES, "bullmq", "graphile-worker"] as const;
export type ContenderName = (typeof CONTENDERS)[number];

/** A running system that takes Relay's calls to create an endpoint and to publish. */
export interface System {
  url: string;
  key: string;
  /** The most that its Node process has had resident. NaN anywhere but on Linux. */
  peakMegabytes(): number;
  hasExited(): boolean;
  /** Gracefully. Otherwise it is killed when the run ends. */
  stop(): Promise<void>;
}

const RELAY_SETTINGS = {
  RELAY_ENCRYPTION_KEY: randomBytes(32).toString("base64"),
  RELAY_ALLOW_HTTP: "true",
  RELAY_ALLOWED_NETWORKS: "127.0.0.1,::1",
};

/** Starts the run's contender with nothing stored. */
export async function startEmpty(run: Run, env: NodeJS.ProcessEnv = {}): Promise<System> {
  const { bench, contender, defer } = run;
  const script = (file: string, storage?: NodeJS.ProcessEnv) =>
    startNode(run, ["--import", "tsx", pathTo(file)], { ...storage, ...env });

  switch (contender) {
    case "forwarder":
      return script("forwarder.ts");
    case "bullmq":
      await installRivals(bench);
      return script("rivals/bullmq.ts", { REDIS_PORT: `${await startRedis(defer)}` });
    case "graphile-worker":
      await installRivals(bench);
      return script("rivals/graphile-worker.ts", (await emptyDatabase(bench, "postgres", defer)).env);
    default:
      return startRelay({ ...run, contender }, await emptyDatabase(bench, contender, defer), env);
  }
}

export function startRelay(
  run: Run<DatabaseName>,
  database: Pick<Database, "env">,
  env: NodeJS.ProcessEnv = {},
) {
  const { cpuProfile } = run.bench;
  const profiling = cpuProfile ? ["--cpu-prof", `--cpu-prof-dir=${cpuProfile}`] : [];
  const args = [...profiling, pathTo("../dist/cli/main.js"), "serve"];
  return startNode(run, args, { ...RELAY_SETTINGS, ...database.env, ...env });
}

async function startNode({ bench, defer }: Run, args: string[], env: NodeJS.ProcessEnv): Promise<System> {
  // Writing out a database that has just been copied or deleted would otherwise slow the run's own flushes.
  await promisify(execFile)("sync");
  const key = randomBytes(24).toString("hex");
  const child = startChild(process.execPath, args, {
    ...(await internet(bench)).env,
    ...env,
    RELAY_PORT: "0",
    RELAY_ADMIN_KEY: key,
  });
  // A graceful stop waits for attempts that hang, but only a graceful stop writes a profile.
  defer(() => child.stop(bench.cpuProfile ? "SIGTERM" : "SIGKILL"));

  const { url }: { url: string } = JSON.parse(await child.says(/is listening/));
  return {
    url,
    key,
    hasExited: () => child.process.exitCode !== null || child.process.signalCode !== null,
    stop: () => child.stop("SIGTERM"),
    peakMegabytes() {
      if (process.platform !== "linux") return Number.NaN;
      const status = readFileSync(`/proc/${child.process.pid}/status`, "utf8");
      return (Number(/VmHWM:\s*(\d+)/.exec(status)?.[1]) * 1024) / 1e6;
    },
  };
}
