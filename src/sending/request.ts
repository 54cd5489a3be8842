import { validateHeaderName, validateHeaderValue } from "node:http";
import { buildWebhook, type WebhookInput } from "../wire/webhook.ts";
import type { Destination } from "./policy.ts";

/** What one attempt sends. It is plain data, so that it can go to another thread. */
export interface WebhookRequest {
  url: string;
  /** Connections are shared out by account. */
  account: string;
  endpointId: string;
  /** A 429 will hold the endpoint, so its requests that have not left by then are withdrawn. */
  heeds429: boolean;
  /** The endpoint's own. */
  headers: Record<string, string> | undefined;
  webhook: WebhookInput;
  timeoutMs: number;
}

/** Signs the webhook, and gives the whole POST as it goes on the wire. Throws if a header cannot be sent. */
export function requestBytes({ headers: own, webhook }: WebhookRequest, to: Destination): Buffer {
  const { headers, body } = buildWebhook(webhook);
  let head = `POST ${to.path} HTTP/1.1\r\nHost: ${to.hostHeader}\r\nUser-Agent: Relay\r\nConnection: keep-alive\r\n`;
  for (const [name, value] of Object.entries(own ? { ...own, ...headers } : headers)) {
    validateHeaderName(name);
    validateHeaderValue(name, value);
    head += `${name}: ${value}\r\n`;
  }
  // Without it a server may compress its answer, which is then of no use in the log.
  if (!/\naccept-encoding:/i.test(head)) head += "Accept-Encoding: identity\r\n";
  return Buffer.concat([Buffer.from(`${head}Content-Length: ${body.length}\r\n\r\n`, "latin1"), body]);
}
