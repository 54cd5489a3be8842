import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { SECOND } from "../src/rules/duration.ts";

const MAIN = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));

/** Longer than any run of faults that could keep a node from starting or stopping. */
const PATIENCE_MS = 90 * SECOND;

export interface Observer {
  onLine(line: string): void;
  onStop(): void;
  onIncident(what: string): void;
}

/** One `relay serve`, with the supervisor that production would give it. */
export class Node {
  /** Changes with each start. */
  url = "";
  readonly #env: NodeJS.ProcessEnv;
  readonly #observer: Observer;
  #child: ChildProcess | undefined;
  #exited: Promise<unknown> = Promise.resolve();
  /** The process that was told to end. */
  #ending: ChildProcess | undefined;

  constructor(env: NodeJS.ProcessEnv, observer: Observer) {
    this.#env = env;
    this.#observer = observer;
    process.once("exit", () => this.#child?.kill("SIGKILL"));
  }

  get pid(): number | undefined {
    return this.#child?.pid;
  }

  /** A start fails while storage is down, and is tried again. */
  async start(): Promise<void> {
    const deadline = Date.now() + PATIENCE_MS;
    while (!(await this.#spawn())) {
      if (Date.now() > deadline) throw new Error("A node could not be started");
      await sleep(SECOND);
    }
  }

  async kill(downMs: number): Promise<void> {
    this.#ending = this.#child;
    this.#child?.kill("SIGKILL");
    await this.#exited;
    await sleep(downMs);
    await this.start();
  }

  async freeze(ms: number): Promise<void> {
    this.#child?.kill("SIGSTOP");
    await sleep(ms);
    this.#child?.kill("SIGCONT");
  }

  async restart(): Promise<void> {
    await this.stop();
    await this.start();
  }

  async stop(): Promise<void> {
    const child = this.#child;
    this.#ending = child;
    child?.kill("SIGTERM");
    const impatience = setTimeout(() => child?.kill("SIGKILL"), PATIENCE_MS);
    await this.#exited;
    clearTimeout(impatience);
    this.#observer.onStop();
    if (child?.exitCode !== 0)
      this.#observer.onIncident(`ended with ${child?.exitCode ?? child?.signalCode} on SIGTERM`);
  }

  /** True once it listens, and false if it ends first. */
  #spawn(): Promise<boolean> {
    const child = spawn(process.execPath, [MAIN, "serve"], { env: this.#env });
    this.#child = child;
    this.#exited = once(child, "close");
    return new Promise((resolve) => {
      createInterface(child.stderr).on("line", this.#observer.onLine);
      createInterface(child.stdout).on("line", (line) => {
        this.#observer.onLine(line);
        if (!line.includes("Relay is listening")) return;
        this.url = JSON.parse(line).url;
        child.once("exit", (code, signal) => {
          if (this.#ending !== child) this.#observer.onIncident(`ended unasked with ${code ?? signal}`);
        });
        resolve(true);
      });
      child.once("close", () => resolve(false));
    });
  }
}
