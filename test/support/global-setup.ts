import { spawnSync } from "node:child_process";
import type { TestProject } from "vitest/node";
import { findPostgres, HOW_TO_GET_POSTGRES, startPostgres } from "./postgres.ts";

declare module "vitest" {
  interface ProvidedContext {
    /** The cluster that all tests share, or null where PostgreSQL is not installed. */
    postgresUrl: string | null;
  }
}

export default async function setup(project: TestProject): Promise<() => Promise<void> | void> {
  build();
  if (findPostgres()) {
    const postgres = await startPostgres({ durable: false });
    project.provide("postgresUrl", postgres.url);
    return () => postgres.destroy();
  }
  if (process.env.CI === "true") {
    throw new Error(`PostgreSQL is not installed, and CI must test on it. ${HOW_TO_GET_POSTGRES}`);
  }
  project.provide("postgresUrl", null);
  // Said at the end, where it will be read.
  return () => console.warn(`Skipped every test on PostgreSQL: it is not installed. ${HOW_TO_GET_POSTGRES}`);
}

/** The SQLite worker and the command line run from dist. Types are left to `npm run typecheck`. */
function build(): void {
  const { status } = spawnSync("npm", ["run", "--silent", "build", "--", "--noCheck"], { stdio: "inherit" });
  if (status !== 0) throw new Error("npm run build failed");
}
