import { once } from "node:events";
import http from "node:http";
import { waitFor } from "./wait.ts";

export const ADMIN_KEY = "test-admin-key-0123456789abcdef";
export const PUBLISH_KEY = "test-publish-key-0123456789abcdef";
export const ENCRYPTION_KEY = Buffer.alloc(32, "test").toString("base64");
/** The account that the shortcuts use unless told otherwise. */
export const ACCOUNT = "acme";

type Fields = Record<string, unknown>;

export interface RequestOptions {
  /** A string or Buffer goes as it is, anything else as JSON. */
  body?: unknown;
  /** The admin key by default; null sends none. */
  key?: string | null;
  /** Sent as `Relay-Account`. */
  account?: string;
  headers?: Record<string, string>;
}

export interface Answer<Body = Fields> {
  status: number;
  headers: Record<string, string>;
  text: string;
  /** Undefined unless the answer is JSON. */
  body: Body;
}

export interface Page<Item> {
  data: Item[];
  has_more: boolean;
  next_cursor: string | null;
}

export interface Endpoint extends Fields {
  id: string;
  account: string;
  url: string;
  secret: string;
}

export interface Published extends Fields {
  id: string;
  created_at: string;
  deliveries: number;
  duplicate: boolean;
}

export interface Delivery extends Fields {
  id: string;
  endpoint_id: string;
  event_id: string;
  status: "pending" | "succeeded" | "failed";
  attempts: number;
  next_attempt_at: string | null;
}

/** Relay's HTTP API as a user sees it. `request` returns any answer; the shortcuts throw on a refusal. */
export class Api {
  readonly url: string;

  constructor(url: string) {
    this.url = url;
  }

  async request<Body = Fields>(
    method: string,
    path: string,
    { body, key = ADMIN_KEY, account, headers = {} }: RequestOptions = {},
  ): Promise<Answer<Body>> {
    const payload = typeof body === "string" || Buffer.isBuffer(body) ? body : JSON.stringify(body);
    // Not `fetch`, which takes several times the CPU.
    const request = http.request(this.url + path, { method });
    if (key !== null) request.setHeader("authorization", `Bearer ${key}`);
    if (account !== undefined) request.setHeader("relay-account", account);
    if (payload !== undefined) request.setHeader("content-type", "application/json");
    if (payload !== undefined) request.setHeader("content-length", Buffer.byteLength(payload));
    for (const [name, value] of Object.entries(headers)) request.setHeader(name, value);
    // Writing can still fail after an early answer.
    request.on("error", () => {}).end(payload);

    const [response] = (await once(request, "response")) as [http.IncomingMessage];
    const text = String(Buffer.concat(await response.toArray()));
    const isJson = text !== "" && response.headers["content-type"]?.includes("json");
    return {
      status: response.statusCode ?? 0,
      headers: response.headers as Record<string, string>,
      text,
      body: isJson ? JSON.parse(text) : undefined,
    };
  }

  /** Subscribed to every type unless `event_types` says otherwise. */
  createEndpoint({ account = ACCOUNT, ...fields }: Fields & { account?: string }) {
    const body = { event_types: ["*"], ...fields };
    return this.#expect<Endpoint>(201, "POST", "/public/v1/webhook_endpoints", { account, body });
  }

  endpoint(id: string) {
    return this.#expect<Omit<Endpoint, "secret">>(200, "GET", `/public/v1/webhook_endpoints/${id}`);
  }

  publish(fields: Fields = {}) {
    const body = { account: ACCOUNT, type: "invoice.paid", data: { amount: 4200 }, ...fields };
    return this.#expect<Published>(202, "POST", "/admin/v1/events", { body });
  }

  /** The first page, newest first, across accounts. */
  async deliveries(filters: Record<string, string> = {}): Promise<Delivery[]> {
    const path = `/public/v1/deliveries?${new URLSearchParams(filters)}`;
    return (await this.#expect<Page<Delivery>>(200, "GET", path)).data;
  }

  /** Waits for a delivery with all these values, such as `{ event_id, attempts: 2 }` or `{ id, status }`. */
  waitForDelivery(wanted: Partial<Delivery>): Promise<Delivery> {
    const { event_id, endpoint_id } = wanted;
    const filters = { limit: "250", ...(event_id && { event_id }), ...(endpoint_id && { endpoint_id }) };
    let seen: Delivery[] = [];
    return waitFor(
      () => `a delivery with ${JSON.stringify(wanted)}; the newest are ${JSON.stringify(seen.slice(0, 3))}`,
      async () => {
        seen = await this.deliveries(filters);
        return seen.find((delivery) =>
          Object.entries(wanted).every(([key, value]) => delivery[key] === value),
        );
      },
    );
  }

  async #expect<Body>(status: number, method: string, path: string, options?: RequestOptions): Promise<Body> {
    const answer = await this.request<Body>(method, path, options);
    if (answer.status !== status)
      throw new Error(`${method} ${path} answered ${answer.status}: ${answer.text}`);
    return answer.body;
  }
}
