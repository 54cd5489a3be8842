// Signing, TLS and sockets run in threads of their own, so that the API's thread is left to publishes and scheduling.
// Each message carries all that one turn of the event loop has produced: one for each attempt would cost too much.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { crc32 } from "node:zlib";
import type { Outcome } from "../rules/outcome.ts";
import type { WaitListener } from "./exchange.ts";
import type { Objection } from "./policy.ts";
import type { WebhookRequest } from "./request.ts";
import type { Sender, SenderSettings } from "./sender.ts";

export type Job =
  | { request: WebhookRequest; isWatched: boolean }
  | { check: string }
  | { withdraw: string | undefined }
  | { mark: true };
type Result = Outcome | Objection | undefined;
export type Report = { result: Result } | { isWaiting: boolean };

/** A message has any number of these, each under its job's number. */
export type Numbered<T> = [number, T];

/**
 * A mark follows every so many requests, and comes back when the thread has got that far. With two marks out, the thread
 * is some milliseconds behind. Further requests then wait with the caller, where accounts take turns.
 */
const REQUESTS_PER_MARK = 16;

/** What a request allocates is soon garbage, so this does as well as V8's 48 MB. */
const RESOURCE_LIMITS = { maxYoungGenerationSizeMb: 12 };

/** The API's thread and storage want a core each. Past four, the API's thread is what limits a node. */
export function threadsFor(cores: number): number {
  return Math.min(Math.max(1, Math.floor((cores - 2) / 2)), 4);
}

/** A quarter of the open-file limit, or as many as memory should hold: an idle TLS connection takes some 85 KB. */
export function idleAllowed(): number {
  // Other systems do not tell, and macOS allows 10,240.
  const limits = process.platform === "linux" ? readFileSync("/proc/self/limits", "utf8") : "";
  const files = Number(/^Max open files +(\d+)/m.exec(limits)?.[1] ?? 10_240);
  return Math.min(Math.floor(files / 4), 1200);
}

/** All of a host's attempts go to one thread, and so share its connections. */
export class ThreadedSender implements Sender {
  readonly #threads: Thread[];

  constructor(settings: SenderSettings, count = threadsFor(availableParallelism())) {
    const mostIdle = Math.floor(settings.mostIdle / count);
    this.#threads = Array.from({ length: count }, () => new Thread({ ...settings, mostIdle }));
  }

  send(request: WebhookRequest, onWait?: WaitListener): Promise<Outcome | undefined> {
    return this.#threadFor(request.url).send(request, onWait);
  }

  whenCaughtUp(callback: () => void): void {
    const catchingUp = this.#threads.find((thread) => thread.catchingUp)?.catchingUp;
    if (catchingUp) void catchingUp.then(() => this.whenCaughtUp(callback));
    else setImmediate(callback);
  }

  withdraw(endpointId?: string): void {
    for (const thread of this.#threads) void thread.run({ withdraw: endpointId });
  }

  check(url: string): Promise<Objection | undefined> {
    return this.#threadFor(url).run({ check: url }) as Promise<Objection | undefined>;
  }

  close(): void {
    for (const thread of this.#threads) thread.close();
  }

  #threadFor(url: string): Thread {
    const [, , host = ""] = url.split("/", 3);
    return this.#threads[crc32(host.toLowerCase()) % this.#threads.length] as Thread;
  }
}

class Thread {
  readonly #worker: Worker;
  readonly #callers = new Map<number, { resolve(result: Result): void; onWait?: WaitListener }>();
  readonly #unsent: Numbered<Job>[] = [];
  readonly #marks: Promise<unknown>[] = [];
  #jobs = 0;
  #requests = 0;
  #isClosed = false;

  constructor(settings: SenderSettings) {
    // Always the built file: a worker thread cannot load TypeScript on Node 20.
    this.#worker = new Worker(createRequire(import.meta.url).resolve("#sender"), {
      workerData: settings,
      resourceLimits: RESOURCE_LIMITS,
    });
    // It has no listener for "error": a process that cannot send should end, and be restarted.
    this.#worker.on("message", (reports: Numbered<Report>[]) => {
      for (const [job, report] of reports) this.#pass(job, report);
    });
  }

  /** Undefined unless it is behind. */
  get catchingUp(): Promise<unknown> | undefined {
    return this.#marks.at(-2);
  }

  send(request: WebhookRequest, onWait?: WaitListener): Promise<Outcome | undefined> {
    const outcome = this.run({ request, isWatched: !!onWait }, onWait) as Promise<Outcome | undefined>;
    if (++this.#requests % REQUESTS_PER_MARK === 0) {
      this.#marks.push(this.run({ mark: true }).then(() => void this.#marks.shift()));
    }
    return outcome;
  }

  /** Gives undefined if the thread is closed first. */
  run(job: Job, onWait?: WaitListener): Promise<Result> {
    if (this.#isClosed) return Promise.resolve(undefined);
    return new Promise((resolve) => {
      this.#callers.set(++this.#jobs, { resolve, onWait });
      if (this.#unsent.push([this.#jobs, job]) > 1) return;
      process.nextTick(() => this.#worker.postMessage(this.#unsent.splice(0)));
    });
  }

  close(): void {
    this.#isClosed = true;
    void this.#worker.terminate();
    for (const job of this.#callers.keys()) this.#pass(job, { result: undefined });
  }

  #pass(job: number, report: Report): void {
    const caller = this.#callers.get(job);
    if ("isWaiting" in report) {
      caller?.onWait?.(report.isWaiting);
    } else {
      this.#callers.delete(job);
      caller?.resolve(report.result);
    }
  }
}
