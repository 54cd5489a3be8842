import { once } from "node:events";
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import { Refusal, storageUnavailable } from "../../rules/refusal.ts";
import type { Answer, Backend, Call } from "../store.ts";
import type { Reply, WorkerOptions } from "./worker.ts";

// Always the built file: a worker thread cannot load TypeScript on Node 20.
const WORKER_FILE = createRequire(import.meta.url).resolve("#sqlite-worker");

/** Starts a worker and gives the main thread's end of it. The worker answers in the order it was asked. */
export async function startThread(workerData: WorkerOptions): Promise<Backend> {
  const worker = new Worker(WORKER_FILE, { workerData });
  await once(worker, "message");

  const waiting: { resolve(answer: Answer): void; reject(error: Error): void }[] = [];
  let closed = false;
  // No listener for "error": without its storage the process should end, and be restarted.
  worker.on("message", (reply: Reply) => {
    const caller = waiting.shift();
    if ("answer" in reply) return caller?.resolve(reply.answer);
    const error = Object.assign(new Error(), reply.failure);
    caller?.reject(reply.reason ? Refusal.from(reply.reason, error) : error);
  });

  return {
    run: (call: Call) =>
      new Promise((resolve, reject) => {
        if (closed) throw storageUnavailable(new Error("The store is closed"));
        worker.postMessage(call);
        waiting.push({ resolve, reject });
      }),
    async close() {
      closed = true;
      worker.postMessage("close");
      await once(worker, "exit");
    },
  };
}
