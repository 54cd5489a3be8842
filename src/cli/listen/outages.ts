import { setTimeout as sleep } from "node:timers/promises";
import { RelayError } from "../../client/index.ts";
import type { Report } from "./report.ts";

/** The client repeats a failed call quietly for a few seconds. A working server answers well within this. */
const SILENCE_MS = 1500;
const REST_MS = 1000;

/** Waits out Relay's outages, and reports each once, however many calls meet it. */
export class Outages {
  readonly #report: Report;
  #isDown = false;

  constructor(report: Report) {
    this.#report = report;
  }

  /** Why a call has failed, or undefined for one that was answered. */
  hear(reason: string | undefined): void {
    const isDown = reason !== undefined;
    if (isDown !== this.#isDown)
      this.#report(isDown ? { kind: "relay_down", reason } : { kind: "relay_back" });
    this.#isDown = isDown;
  }

  /** Repeats a call until Relay answers it or refuses it. */
  async call<Answer>(call: () => PromiseLike<Answer>): Promise<Answer> {
    for (;;) {
      const silence = setTimeout(() => this.hear("Relay is not answering."), SILENCE_MS);
      try {
        const answer = await call();
        this.hear(undefined);
        return answer;
      } catch (error) {
        await this.waitOut(error);
      } finally {
        clearTimeout(silence);
      }
    }
  }

  /** Rests after a fault that may pass, and throws any other error. */
  async waitOut(error: unknown): Promise<void> {
    if (!(error instanceof RelayError)) throw error;
    const { status = 503, code, message } = error;
    if (status < 500 && status !== 429 && code !== "unexpected_answer") throw error;
    this.hear(message);
    await sleep(REST_MS);
  }
}
