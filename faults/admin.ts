import { setTimeout as sleep } from "node:timers/promises";
import { SECOND } from "../src/rules/duration.ts";
import { ADMIN_KEY } from "../test/support/api.ts";
import type { Cluster } from "./cluster.ts";
import { ANSWER_MS, GIVE_UP_MS } from "./load.ts";
import type { Node } from "./node.ts";

interface Call {
  method: string;
  path: string;
  body?: object;
  headers?: Record<string, string>;
  /** A status besides 200 that is an answer. */
  accepts?: number;
}

interface Answer<Body> {
  status: number;
  body: Body;
}

const PROBE: Call = { method: "GET", path: "/admin/v1/service" };
const PROBE_MS = 2 * SECOND;

/** Calls the API with the admin key, on one node after another until one answers. */
export class Admin {
  readonly #cluster: Cluster;
  #calls = 0;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  /** For a call that does no harm if a try that was given up on takes effect later. */
  call<Body>(call: Call): Promise<Answer<Body>> {
    return this.#untilAnswered(call, (node) => this.#send<Body>(node, call, ANSWER_MS));
  }

  /**
   * A node that thaws would carry out a try that was given up on, and could so undo a later call. This gives up
   * on none, and goes only to a node that has just answered.
   */
  async callPatiently(call: Call): Promise<void> {
    await this.#untilAnswered(
      call,
      async (node) => (await this.#send(node, PROBE, PROBE_MS)) && this.#send(node, call, GIVE_UP_MS),
    );
  }

  async #untilAnswered<T>({ method, path }: Call, tryOn: (node: Node) => Promise<T | undefined>): Promise<T> {
    let turn = this.#calls++;
    for (const deadline = Date.now() + GIVE_UP_MS; Date.now() < deadline; await sleep(100)) {
      const answer = await tryOn(this.#cluster.node(turn++ % this.#cluster.nodes.length));
      if (answer) return answer;
    }
    throw new Error(`No node answered ${method} ${path} within ${GIVE_UP_MS / SECOND} s`);
  }

  async #send<Body>(node: Node, call: Call, ms: number): Promise<Answer<Body> | undefined> {
    const { method, path, body, headers, accepts } = call;
    const answer = await fetch(node.url + path, {
      method,
      headers: {
        authorization: `Bearer ${ADMIN_KEY}`,
        ...(body && { "content-type": "application/json" }),
        ...headers,
      },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(ms),
    })
      .then(async (response) => ({ status: response.status, text: await response.text() }))
      .catch(() => undefined);

    if (!answer || answer.status === 503) return undefined;
    const { status, text } = answer;
    if (status === 200 || status === accepts) return { status, body: JSON.parse(text) };
    this.#cluster.incidents.push(`${method} ${path} got ${status} ${text}`);
    return undefined;
  }
}
