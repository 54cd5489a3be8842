import type { Defer } from "./scope.ts";

/** What the scenarios of one invocation share. */
export class Bench {
  readonly scale: number;
  readonly cpuProfile: string | undefined;
  /** Until the whole benchmark ends. */
  readonly defer: Defer;
  readonly #made = new Map<string, Promise<unknown>>();

  constructor({ scale, cpuProfile }: { scale: number; cpuProfile?: string }, defer: Defer) {
    this.scale = scale;
    this.cpuProfile = cpuProfile;
    this.defer = defer;
  }

  /** A count or a duration, at this scale. */
  scaled(size: number): number {
    return Math.ceil(size * this.scale);
  }

  /** Makes something dear the first time that its name is asked for. */
  once<T>(name: string, make: () => Promise<T>): Promise<T> {
    if (!this.#made.has(name)) this.#made.set(name, make());
    return this.#made.get(name) as Promise<T>;
  }
}
