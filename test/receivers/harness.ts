import https from "node:https";
import type { TLSSocket } from "node:tls";
import { afterAll } from "vitest";
import { ENDPOINTS } from "../api/helpers.ts";
import { listen } from "../sending/harness.ts";
import type { Api } from "../support/api.ts";
import { createCertificateAuthority, type KeyPair } from "../support/certificates.ts";
import { ACCOUNT } from "../support/relay.ts";

/** For a whole file of tests. */
export function authority() {
  const created = createCertificateAuthority();
  afterAll(() => created.remove());
  return created;
}

/** With `clientCa` it demands a client certificate from that authority. `clients` has each request's, by its name. */
export async function serveHttps(own: KeyPair, clientCa?: string, body = "ok") {
  const clients: (string | undefined)[] = [];
  const options = { ...own, ca: clientCa, requestCert: true, rejectUnauthorized: clientCa !== undefined };
  const server = https.createServer(options, (request, response) => {
    clients.push((request.socket as TLSSocket).getPeerX509Certificate()?.subject);
    request.resume().on("end", () => response.end(body));
  });
  const { port, sockets } = await listen(server);
  return { url: `https://localhost:${port}/`, port, sockets, clients };
}

export function tryCreate(relay: Api, fields: object, key?: string) {
  return relay.request("POST", ENDPOINTS, { key, account: ACCOUNT, body: { event_types: ["*"], ...fields } });
}

export function patch(relay: Api, { id }: { id: string }, body: unknown, key?: string) {
  return relay.request("PATCH", `${ENDPOINTS}/${id}`, { key, body });
}

/** The attempt of a test event. */
export async function sendTest(relay: Api, { id }: { id: string }) {
  return (await relay.request("POST", `${ENDPOINTS}/${id}/test`)).body;
}
