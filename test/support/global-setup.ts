import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { TestProject } from "vitest/node";
import { findPostgres, HOW_TO_GET_POSTGRES, startPostgres } from "./postgres.ts";

declare module "vitest" {
  interface ProvidedContext {
    /** The cluster that all tests share, or null where PostgreSQL is not installed. */
    postgresUrl: string | null;
    /** Null where no browser is installed. */
    chromiumPath: string | null;
  }
}

const HOW_TO_GET_CHROMIUM = "Put Chromium or Chrome on PATH: `sudo apt-get install chromium-headless-shell`.";

export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  // The SQLite worker and the command line run from dist. Types are left to `npm run typecheck`.
  if (!run("build:server", "--noCheck")) throw new Error("npm run build:server failed");

  const gaps: string[] = [];
  // The folder is not emptied, because another run may be serving it.
  if (!run("build:dashboard", "--no-emptyOutDir", "--logLevel=error"))
    gaps.push("The dashboard does not build, so tests see its last build, if any.");
  const chromiumPath = findChromium();
  if (!chromiumPath) gaps.push(`No test can run in a browser: none is installed. ${HOW_TO_GET_CHROMIUM}`);
  const hasPostgres = findPostgres() !== undefined;
  if (!hasPostgres) gaps.push(`No test can run on PostgreSQL: it is not installed. ${HOW_TO_GET_POSTGRES}`);
  if (gaps.length > 0 && process.env.CI === "true")
    throw new Error(["CI must run every test.", ...gaps].join("\n"));

  const postgres = hasPostgres ? await startPostgres({ durable: false }) : undefined;
  project.provide("postgresUrl", postgres?.url ?? null);
  project.provide("chromiumPath", chromiumPath ?? null);
  return async () => {
    await postgres?.destroy();
    // Said at the end, where it will be read.
    for (const gap of gaps) console.warn(gap);
  };
}

function run(script: string, ...args: string[]): boolean {
  // Under Vitest's NODE_ENV, Vite would bundle React's development build.
  const env = { ...process.env, NODE_ENV: "production" };
  return spawnSync("npm", ["run", "--silent", script, "--", ...args], { stdio: "inherit", env }).status === 0;
}

function findChromium(): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter);
  // The headless shell comes first, since it takes far less CPU.
  return ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find(existsSync);
}
