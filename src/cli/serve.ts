import type { Command } from "commander";
import { loadSettings } from "../settings/settings.ts";
import { serviceCommand } from "./service.ts";

export function serveCommand(): Command {
  return serviceCommand("serve", async (env, stopRequested) => {
    const settings = loadSettings(env);
    const { startServer } = await import("../server.ts");
    const server = await startServer(settings);
    await stopRequested;
    await server.stop();
  }).description("run the service");
}
