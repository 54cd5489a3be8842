import { RelayError } from "./errors.ts";
import { type Connection, call, isPassing, pause } from "./transport.ts";
import type { Body, PollAnswer, PolledEvent } from "./types.ts";

const ROUTE = "POST /public/v1/webhook_endpoints/{id}/poll";

const LONGEST_WAIT_SECONDS = 25;
/** After a fault, and between polls that bring nothing and do not wait. */
const REST_MS = 1000;

export interface PollOptions extends Body<typeof ROUTE> {
  /** The endpoint's own. Default: the client's `apiKey`. */
  secret?: string;
  /** Ends a `for await`, after it has acknowledged the last answer that it went through whole. */
  signal?: AbortSignal;
  /** A `for await` waits out any outage. This hears of each poll that fails meanwhile, and then undefined. */
  onOutage?(error: RelayError | undefined): void;
}

/**
 * `await` it for one answer, or `for await` over it for every event, now and to come. The loop acknowledges an answer once
 * it has been through all its events. So after a crash, a throw or a `break`, the last answer's events come again.
 */
export class Polling implements PromiseLike<PollAnswer>, AsyncIterable<PolledEvent> {
  readonly #connection: Connection;
  readonly #id: string;
  readonly #options: PollOptions;

  constructor(connection: Connection, id: string, options: PollOptions) {
    const apiKey = options.secret?.trim() ?? connection.apiKey;
    // The wait comes on top of the time that any call may take.
    this.#connection = {
      ...connection,
      apiKey,
      timeoutMs: connection.timeoutMs + LONGEST_WAIT_SECONDS * 1000,
    };
    this.#id = id;
    this.#options = options;
  }

  // biome-ignore lint/suspicious/noThenProperty: being awaitable is the point
  then<A = PollAnswer, B = never>(
    onAnswer?: ((answer: PollAnswer) => A | PromiseLike<A>) | null,
    onError?: ((error: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    const { cursor, limit, wait, signal } = this.#options;
    return this.#poll({ cursor, limit, wait }, signal).then(onAnswer, onError);
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<PolledEvent> {
    const { limit, wait = LONGEST_WAIT_SECONDS, signal, onOutage } = this.#options;
    let { cursor } = this.#options;
    let isOut = false;
    while (!signal?.aborted) {
      const askedAt = performance.now();
      // After an outage, a poll that does not wait tells at once that it is over.
      const answer = await this.#pollOnce({ cursor, limit, wait: isOut ? 0 : wait });
      if (answer === undefined) break;
      if (answer instanceof RelayError) {
        isOut = true;
        onOutage?.(answer);
        await pause(REST_MS, signal);
        continue;
      }
      if (isOut) onOutage?.(undefined);
      else if (answer.data.length === 0)
        await pause(Math.max(0, askedAt + REST_MS - performance.now()), signal);
      isOut = false;
      yield* answer.data;
      cursor = answer.cursor;
    }
    // If this fails, the events come again, as after a crash.
    if (cursor) await this.#poll({ cursor, limit: 1 }, AbortSignal.timeout(5000), 0).catch(() => {});
  }

  /** Gives a fault that may pass, and throws any other. Undefined if the signal has aborted. */
  async #pollOnce(body: Body<typeof ROUTE>): Promise<PollAnswer | RelayError | undefined> {
    const { signal } = this.#options;
    try {
      return await this.#poll(body, signal, 0);
    } catch (error) {
      if (signal?.aborted) return undefined;
      if (error instanceof RelayError && (isPassing(error) || error.status === 429)) return error;
      throw error;
    }
  }

  #poll(body: Body<typeof ROUTE>, signal: AbortSignal | undefined, retries = this.#connection.retries) {
    return call({ ...this.#connection, retries }, ROUTE, { params: { id: this.#id }, body, signal });
  }
}
