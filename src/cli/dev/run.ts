import { startServer } from "../../server.ts";
import type { Environment, Settings } from "../../settings/settings.ts";
import { announce } from "../local-server.ts";
import { readableLog } from "./readable-log.ts";
import { startReceiver } from "./receiver.ts";
import { SAMPLE_ACCOUNT, startSample } from "./sample.ts";
import { startSampleReceiver } from "./sample-receiver.ts";
import { dashboardLinks, repointEndpoint, tour } from "./tour.ts";

interface DevOptions {
  settings: Settings;
  env: Environment;
  stopRequested: Promise<void>;
  withSample: boolean;
}

/** Runs the server beside its local receivers, until it is asked to stop. */
export async function runDevServer({ settings, env, stopRequested, withSample }: DevOptions): Promise<void> {
  const receiver = await startReceiver(console.log);
  const sampleReceiver = withSample ? await startSampleReceiver() : undefined;
  const receivers = sampleReceiver ? [receiver, sampleReceiver] : [receiver];
  const policy = {
    allowHttp: true,
    allowedNetworks: [...settings.policy.allowedNetworks, "127.0.0.0/8", "::1/128"],
    allowedPorts: settings.policy.allowedPorts.concat(receivers.map(({ port }) => [port, port])),
  };
  const log = readableLog(settings.logLevel, console.log);
  const server = await startServer({ ...settings, policy }, { log });
  try {
    const [adminKey = ""] = settings.adminKeys;
    const demo = { relayUrl: server.url, receiverUrl: receiver.url, adminKey };
    await repointEndpoint(demo);
    const stopSample =
      sampleReceiver && (await startSample({ ...demo, receiverUrl: sampleReceiver.url }, log));
    const links = await dashboardLinks(demo, withSample ? SAMPLE_ACCOUNT : undefined);
    const withdraw = await announce(server.url, settings, env);
    console.log(`${tour(demo)}\n${links}`);
    await stopRequested;
    stopSample?.();
    withdraw();
  } finally {
    await server.stop();
    for (const { close } of receivers) close();
  }
}
