import { execFile } from "node:child_process";
import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { onTestFinished } from "vitest";
import type { Outcome } from "../../src/rules/outcome.ts";
import type { DestinationPolicy } from "../../src/sending/policy.ts";
import type { ProxySettings } from "../../src/sending/proxy.ts";
import { DirectSender } from "../../src/sending/sender.ts";
import { TestClock } from "../support/clock.ts";
import { startDnsStub } from "../support/dns.ts";
import { LOOPBACK, requestFor } from "./request.ts";

/** Also tells a test which timers are set, so that it can wait for one before moving the clock. */
class WatchedClock extends TestClock {
  readonly waits: number[] = [];

  override after(ms: number, callback: () => void): () => void {
    this.waits.push(ms);
    return super.after(ms, callback);
  }
}

/** A sender that may reach loopback over http, with its own DNS server and clock. */
export async function startSender(
  policy: Partial<DestinationPolicy> = {},
  mostIdle = 1000,
  proxy?: ProxySettings,
) {
  const dns = await startDnsStub();
  const clock = new WatchedClock();
  const sender = new DirectSender(
    { policy: { ...LOOPBACK, ...policy }, dnsServers: [dns.address], mostIdle, proxy },
    clock,
  );
  onTestFinished(async () => {
    sender.close();
    await dns.close();
  });
  const send = (url: string, body = "{}", headers = {}) =>
    sender.send({ ...requestFor(url, body), headers }) as Promise<Outcome>;
  return { sender, send, dns, clock };
}

export async function listen(server: net.Server, host = "127.0.0.1", port = 0) {
  const sockets: net.Socket[] = [];
  server.on("connection", (socket) => sockets.push(socket.on("error", () => {})));
  await once(server.listen(port, host), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  const bound = (server.address() as net.AddressInfo).port;
  return { server, sockets, port: bound, url: `http://${host}:${bound}/` };
}

/** An HTTP server that answers once it has read the whole request. */
export async function serveHttp(
  respond: (response: http.ServerResponse) => unknown = (response) => response.end("ok"),
  host?: string,
  port?: number,
) {
  const requests: { message: http.IncomingMessage; body: string }[] = [];
  const server = http.createServer(async (message, response) => {
    requests.push({ message, body: Buffer.concat(await message.toArray()).toString() });
    respond(response);
  });
  return { ...(await listen(server, host, port)), requests };
}

/** A TCP server that acts on the first bytes of each connection. */
export function serveRaw(respond: (socket: net.Socket) => unknown) {
  return listen(net.createServer((socket) => socket.once("data", () => respond(socket))));
}

/** Sends from a process of its own, for what Node fixes at start: trusted authorities and resource limits. */
export async function sendFromChild(
  job: { dnsServer: string; urls: string[]; senders?: number; exhaustDescriptors?: boolean },
  env: Record<string, string> = {},
): Promise<Outcome[]> {
  const script = fileURLToPath(new URL("send-once.ts", import.meta.url));
  const command = [process.execPath, "--import", "tsx", script, JSON.stringify(job)];
  const { stdout } = await promisify(execFile)("sh", ["-c", 'ulimit -n 256 && exec "$@"', "sh", ...command], {
    env: { ...process.env, ...env },
  });
  return JSON.parse(stdout);
}
