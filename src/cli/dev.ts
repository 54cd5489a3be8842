import { BlockList, isIPv6 } from "node:net";
import type { Command } from "commander";
import { SettingError } from "../settings/setting-error.ts";
import { type Environment, loadSettings, readSetting, SETTINGS } from "../settings/settings.ts";
import { withExamples } from "./command.ts";
import { serviceCommand } from "./service.ts";

export function devCommand(): Command {
  const command: Command = serviceCommand("dev", (env, stopRequested) =>
    runDev(env, stopRequested, command.opts()),
  )
    .description("run the service on a laptop: loopback only, with a local receiver and commands to try")
    .option("--sample", "fill the account `sample` with endpoints and live traffic");
  return withExamples(command, ["relay dev", "relay dev --sample", "relay dev --port 9000"]);
}

async function runDev(env: Environment, stopRequested: Promise<void>, options: { sample?: true }) {
  const host = readSetting(SETTINGS.host, env);
  if (!isLoopback(host)) {
    throw new SettingError(`RELAY_HOST (--host) must be loopback for relay dev; use relay serve for ${host}`);
  }
  const settings = loadSettings(env);
  const { runDevServer } = await import("./dev/run.ts");
  await runDevServer({ settings, env, stopRequested, withSample: options.sample ?? false });
}

function isLoopback(host: string): boolean {
  const loopback = new BlockList();
  loopback.addSubnet("127.0.0.0", 8);
  loopback.addAddress("::1", "ipv6");
  return host === "localhost" || loopback.check(host, isIPv6(host) ? "ipv6" : "ipv4");
}
