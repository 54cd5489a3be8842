import { validateHeaderName, validateHeaderValue } from "node:http";
import { LRUCache } from "lru-cache";
import type { Credentials } from "../rules/credentials.ts";
import { MIB } from "../rules/limits.ts";
import { Template } from "../wire/template.ts";
import { buildWebhook, type WebhookInput } from "../wire/webhook.ts";
import { KnownFailure, TOO_LARGE } from "./failures.ts";
import type { Destination } from "./policy.ts";

/** What one attempt sends. It is plain data, so that it can go to another thread. */
export interface WebhookRequest extends Pick<Credentials, "headers" | "auth" | "tls"> {
  url: string;
  /** Connections are shared out by account. */
  account: string;
  endpointId: string;
  /** A 429 will hold the endpoint, so its requests that have not left by then are withdrawn. */
  heeds429: boolean;
  template?: string | null;
  webhook: WebhookInput;
  timeoutMs: number;
}

/** A whole POST as it goes on the wire, but for the bearer token that it may still be waiting for. */
export type Post = (token?: string) => Buffer;

export const TEMPLATE_CACHE_BYTES = 16 * MIB;

const templates = new LRUCache<string, Template>({
  maxSize: TEMPLATE_CACHE_BYTES,
  sizeCalculation: (template) => template.bytes,
  memoMethod: (json) => new Template(json),
});

/** Fills in the template, and signs the result. Throws if that is too large, or a header cannot be sent. */
export function webhookPost(
  { headers: own, auth, template, webhook }: WebhookRequest,
  to: Destination,
): Post {
  const filled = template ? templates.memo(template).fill(webhook.event) : undefined;
  if (template && filled === undefined) throw new KnownFailure(TOO_LARGE);
  const { headers, body } = buildWebhook(template ? { ...webhook, body: filled } : webhook);
  if (auth?.type === "basic") headers.Authorization = basicAuthorization(auth.username, auth.password);
  if (own && Object.keys(own).some((name) => /^content-type$/i.test(name))) delete headers["Content-Type"];
  return post(to, own ? { ...own, ...headers } : headers, body);
}

export function post(to: Destination, headers: Record<string, string>, body: Buffer): Post {
  let head = `POST ${to.path} HTTP/1.1\r\nHost: ${to.hostHeader}\r\nConnection: keep-alive\r\n`;
  for (const [name, value] of Object.entries(headers)) {
    validateHeaderName(name);
    validateHeaderValue(name, value);
    head += `${name}: ${value}\r\n`;
  }
  if (!/\nuser-agent:/i.test(head)) head += "User-Agent: Relay\r\n";
  // Without it a server may compress its answer, which is then of no use in the log.
  if (!/\naccept-encoding:/i.test(head)) head += "Accept-Encoding: identity\r\n";
  return (token) => {
    const bearer = token ? `Authorization: Bearer ${token}\r\n` : "";
    return Buffer.concat([
      Buffer.from(`${head}${bearer}Content-Length: ${body.length}\r\n\r\n`, "latin1"),
      body,
    ]);
  };
}

export function basicAuthorization(username: string, password: string): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}`;
}
