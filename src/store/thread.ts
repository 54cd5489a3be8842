// Storage runs in worker threads, so that the event loop is left to HTTP. A message carries a whole
// operation: one for each statement would cost more than the thread saves.

import { once } from "node:events";
import { createRequire } from "node:module";
import { parentPort, Worker } from "node:worker_threads";
import { type Reason, Refusal, storageUnavailable } from "../rules/refusal.ts";
import type { Wakeup } from "./db.ts";
import type { Answer, Backend, Call } from "./store.ts";

type Request = { id: number; call: Call } | "listen" | "close";

type Reply =
  | { id: number; answer: Answer }
  | { id: number; failure: { message: string; stack?: string }; reason?: Reason }
  | { foreign: Wakeup[] };

/** Starts a worker that calls `serve`, and gives the main thread's end of it. */
export async function startThread(database: "sqlite" | "postgres", workerData: object): Promise<Backend> {
  // Always the built file: a worker thread cannot load TypeScript on Node 20.
  const worker = new Worker(createRequire(import.meta.url).resolve(`#worker/${database}`), { workerData });
  await once(worker, "message");

  const waiting = new Map<number, { resolve(answer: Answer): void; reject(error: Error): void }>();
  let calls = 0;
  let closed = false;
  let onForeign = (_wakeups: Wakeup[]) => {};
  const send = (request: Request) => worker.postMessage(request);

  // No listener for "error": without its storage the process should end, and be restarted.
  worker.on("message", (reply: Reply) => {
    if ("foreign" in reply) return onForeign(reply.foreign);
    const caller = waiting.get(reply.id);
    waiting.delete(reply.id);
    if ("answer" in reply) return caller?.resolve(reply.answer);
    const error = Object.assign(new Error(), reply.failure);
    caller?.reject(reply.reason ? Refusal.from(reply.reason, error) : error);
  });

  return {
    run: (call) =>
      new Promise((resolve, reject) => {
        if (closed) throw storageUnavailable(new Error("The store is closed"));
        send({ id: ++calls, call });
        waiting.set(calls, { resolve, reject });
      }),
    onForeignWakeups(listener) {
      onForeign = listener;
      send("listen");
    },
    async close() {
      closed = true;
      send("close");
      await once(worker, "exit");
    },
  };
}

/** In a worker: answers the main thread from `backend`. */
export function serve(backend: Backend): void {
  const send = (reply: Reply) => parentPort?.postMessage(reply);

  async function answer(id: number, call: Call): Promise<void> {
    try {
      send({ id, answer: await backend.run(call) });
    } catch (error) {
      const { message, stack } = ((error as Error).cause ?? error) as Error;
      send({ id, failure: { message, stack }, reason: error instanceof Refusal ? error.reason : undefined });
    }
  }

  parentPort?.on("message", async (request: Request) => {
    if (request === "listen") return backend.onForeignWakeups?.((foreign) => send({ foreign }));
    if (request !== "close") return answer(request.id, request.call);
    await backend.close();
    parentPort?.close();
  });
  parentPort?.postMessage("ready");
}
