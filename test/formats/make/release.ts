import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { ADMIN_KEY, Api, ENCRYPTION_KEY } from "../../support/api.ts";
import { waitFor } from "../../support/wait.ts";

export type Release = Api & {
  /** Asks it to stop, and resolves once it has. May be called again. */
  stop(): Promise<void>;
};

/** Runs `relay serve` from the built release in `folder`. */
export async function startRelease(folder: string, storageEnv: Record<string, string>): Promise<Release> {
  const env = {
    RELAY_PORT: "0",
    RELAY_ADMIN_KEY: ADMIN_KEY,
    RELAY_ENCRYPTION_KEY: ENCRYPTION_KEY,
    RELAY_ALLOW_HTTP: "true",
    RELAY_ALLOWED_NETWORKS: "127.0.0.1",
    ...storageEnv,
  };
  const child = spawn(process.execPath, [join(folder, "dist/cli/main.js"), "serve"], {
    env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const closed = once(child, "close");
  const lines: string[] = [];
  createInterface(child.stdout).on("line", (line) => lines.push(line));

  const listening = await waitFor("the release to listen", () => {
    if (child.exitCode !== null) throw new Error(`The release did not start:\n${lines.join("\n")}`);
    return lines.find((line) => line.includes("Relay is listening"));
  });
  return Object.assign(new Api(JSON.parse(listening).url), {
    async stop() {
      if (!child.killed) child.kill("SIGTERM");
      await closed;
    },
  });
}
