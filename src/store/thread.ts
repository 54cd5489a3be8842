// Storage runs in worker threads, so that the event loop is left to HTTP. A message carries a whole
// procedure: one for each statement would cost more than the thread saves.

import { once } from "node:events";
import { createRequire } from "node:module";
import { MessageChannel, type MessagePort, parentPort, Worker } from "node:worker_threads";
import { Contention, type Reason, Refusal, storageUnavailable } from "../rules/refusal.ts";
import type { Answer, Backend, Call, News } from "./backend.ts";

/** What a thread connects to. One that is `readonly`, or has no `listenUrl`, only reads. */
export type Role = { file: string; readonly: boolean } | { url: string; listenUrl?: string };

type Request = { id: number; call: Call } | "listen" | "close";

/** An error as plain data. Its class would be lost on the way between threads. */
interface Failure {
  cause: { message: string; stack?: string };
  reason: Reason | undefined;
  isContention: boolean;
}

type Reply = { id: number; answer: Answer } | { id: number; failure: Failure } | { news: News };

const closed = () => storageUnavailable(new Error("The store is closed"));

/** Gives a worker its role, and the port on which to serve it. Closing that port ends the role. */
type Assignment = { role: Role; port: MessagePort };

/** Workers whose store has closed. A process that starts Relay again, as tests do, is spared loading and compiling. */
const unassigned: Worker[] = [];

/** Gives the role to a worker that has called `serve`, and returns the main thread's end of it. */
export async function startThread(role: Role): Promise<Backend> {
  // Always the built file: a worker thread cannot load TypeScript on Node 20.
  const worker = unassigned.pop() ?? new Worker(createRequire(import.meta.url).resolve("#worker"));
  const { port1: port, port2 } = new MessageChannel();
  worker.ref();
  worker.postMessage({ role, port: port2 } satisfies Assignment, [port2]);
  await once(worker, "message");

  const waiting = new Map<number, { resolve(answer: Answer): void; reject(error: Error): void }>();
  let calls = 0;
  let closing: Promise<void> | undefined;
  let onNews = (_news: News) => {};
  const send = (request: Request) => port.postMessage(request);

  // The worker has no listener for "error": without its storage the process should end, and be restarted.
  port.on("message", (reply: Reply) => {
    if ("news" in reply) return onNews(reply.news);
    const caller = waiting.get(reply.id);
    waiting.delete(reply.id);
    if ("answer" in reply) caller?.resolve(reply.answer);
    else caller?.reject(errorOf(reply.failure));
  });

  async function close(): Promise<void> {
    send("close");
    await once(port, "close");
    worker.unref();
    unassigned.push(worker);
  }

  return {
    run: (call) =>
      new Promise((resolve, reject) => {
        if (closing) throw closed();
        send({ id: ++calls, call });
        waiting.set(calls, { resolve, reject });
      }),
    listen(listener) {
      onNews = listener;
      send("listen");
    },
    close() {
      closing ??= close();
      return closing;
    },
  };
}

/** A thread that starts at its first call, since each takes memory and many nodes never need it. */
export function threadOnDemand(role: Role): Backend {
  let thread: Promise<Backend> | undefined;
  let isClosed = false;
  return {
    async run(call) {
      if (isClosed) throw closed();
      thread ??= startThread(role).catch((error) => {
        thread = undefined;
        throw storageUnavailable(error);
      });
      return (await thread).run(call);
    },
    async close() {
      isClosed = true;
      await (await thread?.catch(() => undefined))?.close();
    },
  };
}

/** In a worker: answers the main thread from the backend that `open` gives for each role. */
export function serve(open: (role: Role) => Promise<Backend>): void {
  parentPort?.on("message", async ({ role, port }: Assignment) => {
    answerOn(port, await open(role));
    parentPort?.postMessage("ready");
  });
}

function answerOn(port: MessagePort, backend: Backend): void {
  const send = (reply: Reply) => port.postMessage(reply);

  async function answer(id: number, call: Call): Promise<void> {
    try {
      send({ id, answer: await backend.run(call) });
    } catch (error) {
      send({ id, failure: failureOf(error as Error) });
    }
  }

  port.on("message", async (request: Request) => {
    if (request === "listen") return backend.listen?.((news) => send({ news }));
    if (request !== "close") return answer(request.id, request.call);
    await backend.close();
    port.close();
  });
}

function failureOf(error: Error): Failure {
  const { message, stack } = (error.cause ?? error) as Error;
  const reason = error instanceof Refusal ? error.reason : undefined;
  return { cause: { message, stack }, reason, isContention: error instanceof Contention };
}

function errorOf({ cause, reason, isContention }: Failure): Error {
  const error = Object.assign(new Error(), cause);
  if (isContention) return new Contention(error);
  return reason ? Refusal.from(reason, error) : error;
}
