import { setTimeout as sleep } from "node:timers/promises";
import { FairQueue } from "./fair-queue.ts";

export interface GroupWork<In, Out> {
  /** Answers in order. It may answer only the first few, and the rest then lead the next group. */
  run(inputs: In[]): Promise<Out[]>;
  /** A group stops growing once its weights add up to this. */
  capacity: number;
  weigh(input: In): number;
  /** A pause after a group that was not full, for work that nobody is waiting on. */
  restMs?: number;
}

interface Call<In, Out> {
  input: In;
  resolve(output: Out): void;
  reject(error: unknown): void;
}

/**
 * Group commit: the calls that arrive while one group runs make up the next, with accounts taking
 * turns. No timer waits for a group to fill, so a lone call goes at once.
 */
export class Grouper<In, Out> {
  readonly #work: GroupWork<In, Out>;
  readonly #waiting = new FairQueue<Call<In, Out>>();
  #draining: Promise<void> | undefined;

  constructor(work: GroupWork<In, Out>) {
    this.#work = work;
  }

  call(account: string, input: In): Promise<Out> {
    this.#draining ??= this.#drain();
    return new Promise((resolve, reject) => this.#waiting.push(account, { input, resolve, reject }));
  }

  /** Resolves once no call is left. */
  async idle(): Promise<void> {
    await this.#draining;
  }

  async #drain(): Promise<void> {
    // Calls from the same turn of the event loop travel together.
    await new Promise(setImmediate);
    for (let group = this.#fill([]); group.length > 0; group = this.#fill(group)) {
      const isFull = !this.#waiting.isEmpty;
      try {
        const outputs = await this.#work.run(group.map((call) => call.input));
        for (const output of outputs) group.shift()?.resolve(output);
      } catch (error) {
        // Storage is failing. Those who wait would each sit through a timeout to learn the same.
        for (const call of this.#fill(group.splice(0), Infinity)) call.reject(error);
      }
      if (this.#work.restMs && !isFull) await sleep(this.#work.restMs);
    }
    this.#draining = undefined;
  }

  #fill(group: Call<In, Out>[], capacity = this.#work.capacity): Call<In, Out>[] {
    let weight = group.reduce((sum, call) => sum + this.#work.weigh(call.input), 0);
    while (weight < capacity) {
      const call = this.#waiting.shift();
      if (!call) break;
      group.push(call);
      weight += this.#work.weigh(call.input);
    }
    return group;
  }
}
