import { setTimeout as pause } from "node:timers/promises";
import { type System, startEmpty } from "./contenders.ts";
import { ACCOUNTS, createEndpoints } from "./endpoints.ts";
import { event } from "./events.ts";
import { Publisher } from "./publisher.ts";
import { type Receiver, type ReceiverOptions, startReceiver } from "./receiver.ts";
import type { Run } from "./scenario.ts";
import { percentile } from "./statistics.ts";

export const CONNECTIONS = 64;
/** Long enough to hold several checkpoints and collections. */
export const RUN_MS = 5000;
/** Deliveries that go unmeasured, to compile hot code and open connections. */
const WARM_UP = 4000;
/** Events a second, when latency is measured. */
const STEADY_RATE = 500;

interface Shape {
  /** Events are dealt to them in turn. */
  accounts?: string[];
  endpointsEach?: number;
  batch?: number;
  connections?: number;
}

/** Numbered events, published to a system and awaited at its receiver. */
export class Load {
  readonly #publisher: Publisher;
  readonly #receiver: Receiver;
  readonly #shape: Required<Shape>;
  #published = 0;

  private constructor(system: System, receiver: Receiver, shape: Shape) {
    this.#publisher = new Publisher(system);
    this.#receiver = receiver;
    this.#shape = { accounts: ACCOUNTS, endpointsEach: 1, batch: 1, connections: CONNECTIONS, ...shape };
  }

  /** On a system that has its endpoints. */
  static async warm({ bench }: Run, system: System, receiver: Receiver, shape: Shape = {}): Promise<Load> {
    receiver.forget();
    const load = new Load(system, receiver, shape);
    await load.rate({ events: bench.scaled(WARM_UP / load.#shape.endpointsEach) });
    return load;
  }

  /** On the run's contender, started empty with a receiver of its own. */
  static async fresh(run: Run, options: Shape & ReceiverOptions & { env?: NodeJS.ProcessEnv } = {}) {
    const receiver = await startReceiver(run.defer, options);
    const system = await startEmpty(run, options.env);
    await createEndpoints(system, receiver.url, options.accounts ?? ACCOUNTS, options.endpointsEach);
    return Load.warm(run, system, receiver, options);
  }

  /**
   * Publishes as fast as the system answers, for a time or up to a count. Returns deliveries a second,
   * from the first publish to the last arrival.
   */
  async rate(limit: { ms?: number; events?: number }, accounts = this.#shape.accounts): Promise<number> {
    const { batch, connections, endpointsEach } = this.#shape;
    const { ms = Infinity, events = Infinity } = limit;
    const [from, start] = [this.#published, performance.now()];
    const keepPublishing = async () => {
      while (this.#published < from + events && performance.now() < start + ms) {
        await this.#publisher.publish(Array.from({ length: batch }, () => this.#next(accounts)));
      }
    };
    await Promise.all(Array.from({ length: connections }, keepPublishing));
    const times = await this.#receiver.arrivals(from, this.#published, endpointsEach);
    return (times.length * endpointsEach * 1000) / (percentile(times, 100) - start);
  }

  /**
   * Publishes on a timetable, whether or not earlier events were answered. Milliseconds run from when
   * an event was due to be published, so a stall counts against every event that it held up.
   */
  async latency(ms: number): Promise<{ p50: number; p99: number }> {
    const [from, start] = [this.#published, performance.now()];
    const dueAt = (index: number) => start + (index * 1000) / STEADY_RATE;
    const answers: Promise<Error | undefined>[] = [];
    for (let index = 0; dueAt(index) < start + ms; index++) {
      while (performance.now() < dueAt(index)) await pause(1);
      answers.push(this.#publisher.publish([this.#next(this.#shape.accounts)]).catch((error) => error));
    }
    const failure = (await Promise.all(answers)).find(Boolean);
    if (failure) throw failure;
    const times = await this.#receiver.arrivals(from, this.#published, this.#shape.endpointsEach);
    const waits = times.map((at, index) => at - dueAt(index));
    return { p50: percentile(waits, 50), p99: percentile(waits, 99) };
  }

  #next(accounts: string[]): string {
    const sequence = this.#published++;
    return event(`${accounts[sequence % accounts.length]}`, sequence);
  }
}
