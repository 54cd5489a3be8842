import { setTimeout as pause } from "node:timers/promises";
import { type Answer, Api, type Published, type RequestOptions } from "../test/support/api.ts";
import type { System } from "./contenders.ts";
import type { Defer } from "./scope.ts";

/** Calls Relay for one account as a careful client would, repeating what it is told to try again. */
export class Customer {
  /** How many answers have been 503. */
  unavailable = 0;
  readonly #relay: System;
  readonly #api: Api;
  readonly #account: string;
  #hasLeft = false;

  /** Whatever it still repeats or waits for is given up when the scope ends. */
  constructor(relay: System, account: string, defer: Defer) {
    this.#relay = relay;
    this.#api = new Api(relay.url);
    this.#account = account;
    defer(() => {
      this.#hasLeft = true;
    });
  }

  /** With the admin key, unless another is given. Throws unless the answer in the end has this status. */
  async request<Body>(
    status: number,
    method: string,
    path: string,
    options: RequestOptions = {},
  ): Promise<Answer<Body>> {
    for (;;) {
      const answer = await this.#try<Body>(method, path, options);
      if (answer?.status === status) return answer;
      if (answer?.status === 503) this.unavailable++;
      else if (answer && answer.status !== 429) {
        throw new Error(`${method} ${path} answered ${answer.status}: ${answer.text.slice(0, 500)}`);
      }
      await this.rest(Number(answer?.headers["retry-after"] ?? 1) * 1000);
    }
  }

  /** As `request`, but gives only the answer's JSON. */
  async call<Body>(status: number, method: string, path: string, options?: RequestOptions): Promise<Body> {
    return (await this.request<Body>(status, method, path, options)).body;
  }

  publish(event: string): Promise<Published> {
    return this.call(202, "POST", "/admin/v1/events", { body: event });
  }

  /** Returns how many deliveries the batch made. */
  async publishBatch(body: string | Buffer): Promise<number> {
    const { data } = await this.call<{ data: Published[] }>(202, "POST", "/admin/v1/events/batch", { body });
    return data.reduce((sum, { deliveries }) => sum + deliveries, 0);
  }

  /** Makes a member, and returns the secret of a key that reads the log of this module, or of all with `*`. */
  async createKey(module: string): Promise<string> {
    const member = { email: "reader@example.com", role: "member", modules: [module] };
    await this.call(200, "PUT", `/admin/v1/accounts/${this.#account}/members/reader`, { body: member });
    const body = { member: "reader", scopes: ["webhooks:read", `${module}:read`] };
    return (await this.call<{ secret: string }>(201, "POST", "/public/v1/api_keys", { body })).secret;
  }

  async waitUntil(everyMs: number, holds: () => Promise<boolean>): Promise<void> {
    while (!(await holds())) await this.rest(everyMs);
  }

  /** Throws once the scope has ended, which is what ends every loop that rests. */
  async rest(ms: number): Promise<void> {
    await pause(ms);
    if (this.#hasLeft) throw new Error("The run has ended");
  }

  /** Undefined if the connection failed, as it does when a stalled node has stopped accepting them. */
  async #try<Body>(method: string, path: string, options: RequestOptions): Promise<Answer<Body> | undefined> {
    const account = path.startsWith("/public/") && !options.key ? this.#account : undefined;
    try {
      return await this.#api.request<Body>(method, path, { key: this.#relay.key, account, ...options });
    } catch (cause) {
      if (this.#relay.hasExited()) throw new Error("Relay has exited", { cause });
      if ((cause as NodeJS.ErrnoException).code?.match(/^E(CONN|PIPE|TIMEDOUT)/)) return undefined;
      throw cause;
    }
  }
}

/** Throws unless a count shows that the work was done in full. */
export function checkCount(what: string, found: number | undefined, wanted: number): void {
  if (found !== wanted) throw new Error(`There should have been ${wanted} ${what}, and there were ${found}`);
}

export function atOnce(count: number, work: (index: number) => Promise<unknown>) {
  return Promise.all(Array.from({ length: count }, (_, index) => work(index)));
}
