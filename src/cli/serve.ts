import type { Command } from "commander";
import { loadSettings } from "../settings/settings.ts";
import { announce } from "./local-server.ts";
import { serviceCommand } from "./service.ts";

export function serveCommand(): Command {
  return serviceCommand("serve", async (env, stopRequested) => {
    const settings = loadSettings(env);
    const { startServer } = await import("../server.ts");
    const server = await startServer(settings);
    try {
      const withdraw = await announce(server.url, settings, env);
      await stopRequested;
      withdraw();
    } finally {
      await server.stop();
    }
  }).description("run the service");
}
