import http from "node:http";
import https from "node:https";
import { SECOND } from "../rules/duration.ts";
import type { Destination } from "./policy.ts";

const POOL: http.AgentOptions = {
  keepAlive: true,
  // For idle sockets. Just under the 5 s after which Node and Apache close theirs.
  timeout: 4 * SECOND,
  // Endpoints that share a host share a pool, and a burst should not have to connect all over again.
  maxFreeSockets: 1024,
};

/** Four times Node's default: a heap of cookies should not fail a delivery that was accepted. */
const MAX_HEADER_BYTES = 64 * 1024;

/**
 * Keep-alive connections. Requests name a checked address, never a host, so Node looks nothing up,
 * and a pooled socket serves only that address (and with TLS, only the name it was verified for).
 */
export class Connections {
  readonly #http = new http.Agent(POOL);
  readonly #https = new https.Agent(POOL);
  #closed = false;

  get closed(): boolean {
    return this.#closed;
  }

  post(
    destination: Destination,
    address: string,
    headers: Record<string, string>,
    body: Buffer,
    connection: "pooled" | "new",
  ): http.ClientRequest {
    const { secure, hostname, literal, port, hostHeader, path } = destination;
    // Node writes a flat list as it is, where it would copy an object one header at a time.
    const lines = ["Host", hostHeader, "User-Agent", "Relay", "Content-Length", String(body.length)];
    for (const [name, value] of Object.entries(headers)) lines.push(name, value);
    const options: https.RequestOptions = {
      agent: connection === "pooled" && (secure ? this.#https : this.#http),
      method: "POST",
      host: address,
      port,
      servername: literal ? "" : hostname,
      path,
      headers: lines,
      maxHeaderSize: MAX_HEADER_BYTES,
    };
    return (secure ? https : http).request(options).end(body);
  }

  close(): void {
    this.#closed = true;
    this.#http.destroy();
    this.#https.destroy();
  }
}
