import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { onTestFinished } from "vitest";
import { listen } from "./ports.ts";
import { waitFor } from "./wait.ts";

export interface Received {
  method: string;
  /** With the query, as sent. */
  path: string;
  /** Names in lower case. */
  headers: Record<string, string>;
  body: Buffer;
  text: string;
}

/** A status, a whole answer, no answer until `release`, or a closed connection. */
export type Reply =
  number | { status: number; headers?: Record<string, string>; body?: string | Buffer } | "hang" | "reset";

/** A function that returns nothing answers through `response` itself. */
export type Step = Reply | ((request: Received, response: ServerResponse) => Reply | undefined);

const open = new Set<Receiver>();

/** A customer's server on loopback. */
export class Receiver {
  url = "";
  port = 0;
  readonly requests: Received[] = [];
  /** The most requests that were unanswered at one time. */
  peakConcurrency = 0;
  connections = 0;

  readonly #server = createServer((request, response) => this.#record(request, response));
  readonly #unanswered = new Set<ServerResponse>();
  readonly #hanging = new Set<ServerResponse>();
  #script: Step[] = [];

  constructor() {
    this.#server.on("connection", () => this.connections++);
  }

  /** The next requests take one step each, and the last step repeats. With none, the answer is 200. */
  answer(...script: Step[]): void {
    this.#script = script;
  }

  /** Answers the requests that hang now. Later ones still follow the script. */
  release(reply: Exclude<Reply, "hang"> = 200): void {
    for (const response of this.#hanging) this.#reply(response, reply);
    this.#hanging.clear();
  }

  /** Waits until `count` requests have arrived in all, and returns every one so far. */
  async received(count = 1): Promise<[Received, ...Received[]]> {
    await waitFor(
      () => `${count} requests at the receiver, which has ${this.requests.length}`,
      () => this.requests.length >= count,
    );
    return [...this.requests] as [Received, ...Received[]];
  }

  /** After a `close`, listens on the same port again. */
  async listen(): Promise<void> {
    this.port = await listen(this.#server, this.port);
    this.url = `http://127.0.0.1:${this.port}`;
    open.add(this);
  }

  /** Drops its connections and refuses new ones. */
  async close(): Promise<void> {
    if (!open.delete(this)) return;
    this.#server.close().closeAllConnections();
    await once(this.#server, "close");
  }

  #record(request: IncomingMessage, response: ServerResponse): void {
    this.#unanswered.add(response);
    this.peakConcurrency = Math.max(this.peakConcurrency, this.#unanswered.size);
    response.on("close", () => this.#unanswered.delete(response));

    const chunks: Buffer[] = [];
    request.on("data", (chunk) => chunks.push(chunk));
    request.on("end", () => {
      const body = Buffer.concat(chunks);
      const { method = "", url: path = "" } = request;
      const headers = request.headers as Record<string, string>;
      const received = { method, path, headers, body, text: body.toString() };
      this.requests.push(received);
      const step = (this.#script.length > 1 ? this.#script.shift() : this.#script[0]) ?? 200;
      const reply = typeof step === "function" ? step(received, response) : step;
      if (reply !== undefined) this.#reply(response, reply);
    });
  }

  #reply(response: ServerResponse, reply: Reply): void {
    if (reply === "hang") {
      this.#hanging.add(response);
      return;
    }
    this.#unanswered.delete(response);
    if (reply === "reset") response.destroy();
    else if (typeof reply === "number") response.writeHead(reply).end();
    else response.writeHead(reply.status, reply.headers).end(reply.body);
  }
}

/** Starts a receiver until the test ends: `startReceiver(500, 200)` fails once, then succeeds. */
export async function startReceiver(...script: Step[]): Promise<Receiver> {
  const receiver = new Receiver();
  receiver.answer(...script);
  await receiver.listen();
  onTestFinished(() => receiver.close());
  return receiver;
}

export async function closeReceivers(): Promise<void> {
  await Promise.all([...open].map((receiver) => receiver.close()));
}
