import type { Logger } from "pino";
import type { Clock } from "./clock.ts";

export interface DutyWork {
  name: string;
  everyMs: number;
  /** One short step. Returning true asks for another at once, and so does calling `nudge` later. */
  step(nudge: () => void): Promise<unknown>;
}

/** Runs a background duty from `start` until `stop`, one step at a time, whatever fails. */
export class Duty {
  readonly #work: DutyWork;
  readonly #services: { clock: Clock; log: Logger };
  #done = Promise.resolve();
  #stopped = false;
  #nudged = false;
  #wake = () => {};

  constructor(work: DutyWork, services: { clock: Clock; log: Logger }) {
    this.#work = work;
    this.#services = services;
  }

  start(): this {
    this.#done = this.#run(this.#work, this.#services.clock, this.#services.log);
    return this;
  }

  /** There is work: take the next step without waiting out the interval. */
  nudge(): void {
    this.#nudged = true;
    this.#wake();
  }

  stop(): Promise<void> {
    this.#stopped = true;
    this.#wake();
    return this.#done;
  }

  async #run(work: DutyWork, clock: Clock, log: Logger): Promise<void> {
    let failing = false;
    while (!this.#stopped) {
      const next = clock.elapsed() + work.everyMs;
      this.#nudged = false;
      try {
        const more = await work.step(() => this.nudge());
        if (failing) log.info({ duty: work.name }, "Background work has resumed");
        failing = false;
        if (more === true || this.#nudged) continue;
      } catch (err) {
        if (!failing) log.error({ duty: work.name, err }, "Background work failed, and will be tried again");
        failing = true;
      }
      if (!this.#stopped) await this.#rest(clock, next);
    }
  }

  #rest(clock: Clock, until: number): Promise<void> {
    return new Promise((resolve) => {
      const cancel = clock.after(until - clock.elapsed(), resolve);
      this.#wake = () => {
        cancel();
        resolve();
      };
    });
  }
}
