import { BlockList, isIPv6 } from "node:net";
import type { Command } from "commander";
import { SettingError } from "../settings/setting-error.ts";
import { type Environment, loadSettings, readSetting, SETTINGS } from "../settings/settings.ts";
import { withExamples } from "./command.ts";
import { announce } from "./local-server.ts";
import { serviceCommand } from "./service.ts";

export function devCommand(): Command {
  const command = serviceCommand("dev", runDev).description(
    "run the service on a laptop: loopback only, with a local receiver and commands to try",
  );
  return withExamples(command, ["relay dev", "relay dev --port 9000"]);
}

async function runDev(env: Environment, stopRequested: Promise<void>): Promise<void> {
  const host = readSetting(SETTINGS.host, env);
  if (!isLoopback(host)) {
    throw new SettingError(`RELAY_HOST (--host) must be loopback for relay dev; use relay serve for ${host}`);
  }
  const settings = loadSettings(env);
  const [{ startServer }, { readableLog }, { startReceiver }, { repointEndpoint, tour }] = await Promise.all([
    import("../server.ts"),
    import("./dev/readable-log.ts"),
    import("./dev/receiver.ts"),
    import("./dev/tour.ts"),
  ]);

  const receiver = await startReceiver(console.log);
  const policy = {
    allowHttp: true,
    allowedNetworks: [...settings.policy.allowedNetworks, "127.0.0.0/8", "::1/128"],
    allowedPorts: settings.policy.allowedPorts.concat([[receiver.port, receiver.port]]),
  };
  const log = readableLog(settings.logLevel, console.log);
  const server = await startServer({ ...settings, policy }, { log });
  try {
    const [adminKey = ""] = settings.adminKeys;
    const demo = { relayUrl: server.url, receiverUrl: receiver.url, adminKey };
    await repointEndpoint(demo);
    const withdraw = await announce(server.url, settings, env);
    console.log(tour(demo));
    await stopRequested;
    withdraw();
  } finally {
    await server.stop();
    receiver.close();
  }
}

function isLoopback(host: string): boolean {
  const loopback = new BlockList();
  loopback.addSubnet("127.0.0.0", 8);
  loopback.addAddress("::1", "ipv6");
  return host === "localhost" || loopback.check(host, isIPv6(host) ? "ipv6" : "ipv4");
}
