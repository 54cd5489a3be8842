import { keysOf } from "../wire/json-scanner.ts";
import { type JsonPath, parseJson, type RawJson, stringifyJson } from "../wire/raw-json.ts";
import { RelayError } from "./errors.ts";
import type { Input, Result, RouteKey } from "./types.ts";

export interface Connection {
  url: string;
  apiKey: string | undefined;
  account: string | undefined;
  retries: number;
  timeoutMs: number;
  fetch: typeof fetch;
}

interface Success {
  status: number;
  text: string;
}

const ENDPOINT_JSON = ["filter", "template"];

/** Where an answer holds JSON that must stay as it was published. */
const RAW_AT: Partial<Record<RouteKey, JsonPath>> = {
  "GET /public/v1/events": ["data", "*", "data"],
  "GET /public/v1/events/{id}": ["data"],
  "GET /admin/v1/rejected_events": ["data", "*", "data"],
  "GET /admin/v1/rejected_events/{id}": ["data"],
  "POST /public/v1/webhook_endpoints": [ENDPOINT_JSON],
  "GET /public/v1/webhook_endpoints": ["data", "*", ENDPOINT_JSON],
  "GET /public/v1/webhook_endpoints/{id}": [ENDPOINT_JSON],
  "PATCH /public/v1/webhook_endpoints/{id}": [ENDPOINT_JSON],
  "POST /public/v1/webhook_endpoints/{id}/poll": ["data", "*", "data"],
  "GET /public/v1/event_types": ["data", "*", "example"],
  "PUT /admin/v1/event_types/{type}": ["example"],
};

/** Repeated without an Idempotency-Key, these would act twice or lose their answer. */
export const KEYED_ROUTES = new Set<RouteKey>([
  "POST /public/v1/webhook_endpoints",
  "POST /public/v1/webhook_endpoints/{id}/secret/rotate",
  "POST /public/v1/webhook_endpoints/{id}/deliveries/{delivery_id}/retry",
  "POST /admin/v1/events/{id}/cancel",
  "POST /public/v1/replays",
  "POST /public/v1/api_keys",
  "POST /public/v1/api_keys/{id}/rotate",
  "DELETE /public/v1/api_keys/{id}",
  "DELETE /admin/v1/accounts/{id}/members/{member}",
  "POST /admin/v1/dashboard_links",
]);

/** A repeat would send a second test, or be refused because the first try got through. */
const UNREPEATABLE = new Set<RouteKey>([
  "POST /public/v1/webhook_endpoints/{id}/test",
  "POST /public/v1/sign_in",
  "POST /public/v1/sign_out",
]);

const PASSING_FAULTS = new Set([502, 503, 504]);
const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 10_000;

/** Makes one call, and repeats it where that is safe. */
export async function call<Key extends RouteKey>(
  connection: Connection,
  route: Key,
  input: Input<Key>,
  rawAt = RAW_AT[route],
): Promise<Result<Key>> {
  const [method = "", path = ""] = route.split(" ");
  const url = connection.url + filled(path, input.params) + queryString(input.query);
  const body = input.body === undefined ? undefined : stringifyJson(input.body);
  const headers = new Headers(body === undefined ? {} : { "Content-Type": "application/json" });
  if (connection.apiKey) authorize(headers, connection.apiKey);
  if (connection.account !== undefined) headers.set("Relay-Account", connection.account);
  if (KEYED_ROUTES.has(route)) headers.set("Idempotency-Key", input.idempotencyKey ?? randomKey());
  const isRepeatable = !UNREPEATABLE.has(route);

  let mayHaveDeleted = false;
  for (let tries = 0; ; tries++) {
    const answer = await exchange(connection, url, { method, headers, body }, input.signal);
    if ("text" in answer) return read(answer, rawAt, connection) as Result<Key>;

    const { error, retryAfterMs = 0 } = answer;
    if (mayHaveDeleted && error.code === "resource_not_found") return undefined as Result<Key>;
    mayHaveDeleted ||= isPassing(error) && method === "DELETE" && !KEYED_ROUTES.has(route);
    if (tries >= connection.retries || !(error.status === 429 || (isPassing(error) && isRepeatable)))
      throw error;
    const waitMs = Math.max(retryAfterMs, FIRST_WAIT_MS * 2 ** tries) * (1 + Math.random() / 4);
    await pause(Math.min(waitMs, LONGEST_WAIT_MS), input.signal);
  }
}

function authorize(headers: Headers, key: string): void {
  try {
    headers.set("Authorization", `Bearer ${key}`);
  } catch {
    // The platform's own error would quote the key.
    const message =
      "The key or secret holds a line break, a curly quote or the like. Copy it again, by itself.";
    throw new RelayError({ code: "unauthorized", message }, 401);
  }
}

/** Whether the same call may well succeed later. */
export function isPassing({ status }: RelayError): boolean {
  return status === undefined || PASSING_FAULTS.has(status);
}

/** It ends early if the signal aborts. */
export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, signal?.aborted ? 0 : ms);
    signal?.addEventListener("abort", end);
  });
}

/** Not `randomUUID`, which a browser lacks on a page that came over plain HTTP. */
export function randomKey(): string {
  return Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(36)).join("-");
}

async function exchange(
  connection: Connection,
  url: string,
  request: RequestInit,
  signal: AbortSignal | undefined,
): Promise<Success | { error: RelayError; retryAfterMs?: number }> {
  const { fetch, timeoutMs } = connection;
  const ending = new AbortController();
  const abort = () => ending.abort();
  const timer = setTimeout(() => ending.abort(new Error(`timeout after ${timeoutMs / 1000} s`)), timeoutMs);
  signal?.addEventListener("abort", abort);
  try {
    signal?.throwIfAborted();
    // Following a redirect would turn a POST into a GET, and its answer would pass for a success.
    const response = await fetch(url, {
      ...request,
      redirect: "manual",
      signal: ending.signal,
    });
    const text = await response.text();
    if (response.ok) return { status: response.status, text };
    const retryAfterMs = Number(response.headers.get("Retry-After")) * 1000 || 0;
    return { error: refusal(text, response.status, connection), retryAfterMs };
  } catch (cause) {
    signal?.throwIfAborted();
    const { message, code } = ((cause as Error).cause ?? cause) as Error & { code?: string };
    const text = `Could not reach Relay at ${connection.url} (${message || code}). Check that it is running there.`;
    return { error: new RelayError({ code: "connection_failed", message: text }, undefined, cause) };
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  }
}

function read({ status, text }: Success, rawAt: JsonPath | undefined, connection: Connection): unknown {
  if (status === 204) return undefined;
  try {
    return rawAt ? withPlainNulls(parseJson(text, rawAt), rawAt) : JSON.parse(text);
  } catch {
    throw unexpected(status, connection);
  }
}

/** An event's `data` may be null like any other value. In the other raw fields, null means that there is none. */
function withPlainNulls(answer: unknown, rawAt: JsonPath): unknown {
  const fields = keysOf(rawAt.at(-1) ?? []).filter((field) => field !== "data");
  const records = (rawAt.length > 1 ? (answer as { data: unknown }).data : [answer]) as Record<
    string,
    RawJson | null
  >[];
  for (const record of records)
    for (const field of fields) if (record[field]?.text === "null") record[field] = null;
  return answer;
}

function refusal(text: string, status: number, connection: Connection): RelayError {
  try {
    const { error } = JSON.parse(text);
    return typeof error.message === "string" ? new RelayError(error, status) : unexpected(status, connection);
  } catch {
    return unexpected(status, connection);
  }
}

function unexpected(status: number, { url }: Connection): RelayError {
  const message = `${url} answered ${status}, but not as Relay does. Check the URL, and any proxy in front of it.`;
  return new RelayError({ code: "unexpected_answer", message }, status);
}

function filled(path: string, params: unknown): string {
  return path.replace(/\{(\w+)\}/g, (_, name: string) => {
    const value = (params as Record<string, string | undefined> | undefined)?.[name];
    // These would vanish from the path, or climb it, and so call another route.
    if (!value || value === "." || value === "..")
      throw new TypeError(`${name} cannot be ${JSON.stringify(value)}`);
    return encodeURIComponent(value);
  });
}

function queryString(query: unknown): string {
  const given = Object.entries(query ?? {}).filter(([, value]) => value !== undefined);
  return given.length === 0 ? "" : `?${new URLSearchParams(given)}`;
}
