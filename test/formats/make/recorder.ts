import type { RequestOptions } from "../../support/api.ts";
import type { Receiver, Reply } from "../../support/receiver.ts";
import { waitFor } from "../../support/wait.ts";
import type { SampleEndpoint, SampleRecord, Scheme } from "../sample.ts";
import type { Release } from "./release.ts";

export const ENDPOINTS = "/public/v1/webhook_endpoints";

interface NewEndpoint extends Record<string, unknown> {
  account: string;
  scheme?: Scheme;
  /** Of the caller, who becomes the subscriber. The operator's by default. */
  key?: string;
  headers?: Record<string, string>;
  ordered?: boolean;
}

/** Calls a release's API, and notes what the sample's record needs. Each call throws on a refusal. */
export class Recorder {
  readonly release: Release;
  readonly receiver: Receiver;
  readonly endpoints: SampleEndpoint[] = [];
  readonly callers: SampleRecord["callers"] = [];
  readonly keyed: SampleRecord["keyed"] = [];
  readonly answers: SampleRecord["answers"] = [];

  constructor(release: Release, receiver: Receiver) {
    this.release = release;
    this.receiver = receiver;
  }

  async call<Body>(method: string, path: string, options?: RequestOptions) {
    const answer = await this.release.request<Body>(method, path, options);
    if (answer.status >= 300) throw new Error(`${method} ${path} answered ${answer.status}: ${answer.text}`);
    return answer;
  }

  async put(path: string, body: unknown): Promise<void> {
    await this.call("PUT", `/admin/v1/${path}`, { body });
  }

  async noteAnswer<Body>(path: string, account?: string): Promise<Body> {
    const { text, body } = await this.call<Body>("GET", path, { account });
    this.answers.push({ path, account, text });
    return body;
  }

  async noteCaller(token: string): Promise<void> {
    this.callers.push({ token, me: (await this.call("GET", "/public/v1/me", { key: token })).text });
  }

  /** The token in a new dashboard link. */
  async link(body: object): Promise<string> {
    const made = await this.call<{ url: string }>("POST", "/admin/v1/dashboard_links", { body });
    return new URL(made.body.url).hash.replace("#token=", "");
  }

  async signIn(body: object): Promise<string> {
    const sent = { key: null, body: { token: await this.link(body) } };
    return (await this.call<{ token: string }>("POST", "/public/v1/sign_in", sent)).body.token;
  }

  async endpoint(name: string, { account, scheme = "standard", key, ...fields }: NewEndpoint) {
    const url = `${this.receiver.url}/${name}`;
    const { body } = await this.call<{ id: string; secret?: string; public_key?: string }>(
      "POST",
      ENDPOINTS,
      { account, key, body: { url, event_types: ["*"], ...fields } },
    );
    const endpoint: SampleEndpoint = {
      id: body.id,
      path: new URL(url).pathname,
      scheme,
      secrets: [String(body.secret ?? body.public_key)],
      headers: fields.headers ?? {},
      ordered: fields.ordered ?? false,
      owed: [],
    };
    this.endpoints.push(endpoint);
    return endpoint;
  }

  /** `data` is JSON text, and is sent exactly so. Returns the event's id. */
  async publish(account: string, type: string, data: string, idempotency_key?: string): Promise<string> {
    const body = `${JSON.stringify({ account, type, idempotency_key }).slice(0, -1)},"data":${data}}`;
    const { id } = (await this.call<{ id: string }>("POST", "/admin/v1/events", { body })).body;
    if (idempotency_key) this.keyed.push({ body, id });
    return id;
  }

  /** Has the receiver answer so until the deliveries that `cause` makes have each had an attempt. */
  async answering<T>(reply: Reply, cause: () => Promise<T>): Promise<T> {
    this.receiver.answer(({ path }) => (path === "/operator" ? 200 : reply));
    const result = await cause();
    await waitFor("first attempts", async () =>
      (await this.release.deliveries({ status: "pending" })).every(({ attempts }) => attempts > 0),
    );
    return result;
  }
}
