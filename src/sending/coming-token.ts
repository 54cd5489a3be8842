import type { Failure } from "./failures.ts";

/** Hears when a request joins one of Relay's own queues, and when it goes on. */
export type QueueListener = (isQueued: boolean) => void;

/** A token that has been asked for. While its request is queued, so are all the attempts that wait for it. */
export class ComingToken {
  /** Never rejects. */
  readonly result: Promise<string | Failure>;
  readonly #listeners = new Set<QueueListener>();
  #isQueued = false;

  constructor(ask: (onQueue: QueueListener) => Promise<string | Failure>) {
    this.result = ask((isQueued) => {
      this.#isQueued = isQueued;
      for (const listener of this.#listeners) listener(isQueued);
    });
  }

  /** The listener also hears at once how things stand. */
  listen(listener: QueueListener): void {
    this.#listeners.add(listener);
    listener(this.#isQueued);
  }
}
