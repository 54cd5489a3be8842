import { FairQueue } from "../runtime/fair-queue.ts";
import type { Sender } from "../sending/sender.ts";

const AT_ONCE = 8;

/**
 * One read of payloads can end the wait of a thousand attempts, and the sender takes requests in the order in which they
 * come. So those attempts go on a few at a time, with accounts in turn, and not while the sender is behind.
 */
export class Turnstile {
  readonly #sender: Pick<Sender, "whenCaughtUp">;
  readonly #waiting = new FairQueue<() => void>();

  constructor(sender: Pick<Sender, "whenCaughtUp">) {
    this.#sender = sender;
  }

  pass(account: string): Promise<void> {
    if (this.#waiting.isEmpty) this.#turnLater();
    return new Promise((goOn) => this.#waiting.push(account, goOn));
  }

  #turnLater(): void {
    this.#sender.whenCaughtUp(() => {
      for (let passed = 0; passed < AT_ONCE; passed++) this.#waiting.shift()?.();
      if (!this.#waiting.isEmpty) this.#turnLater();
    });
  }
}
