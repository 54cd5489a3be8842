import { SECOND } from "./duration.ts";

/** So many calls a second for each key, with a second's worth as a burst. */
export class RateLimit {
  readonly #costMs: number;
  /** When each key will have its whole burst back. */
  readonly #restedAt = new Map<string, number>();
  #sweptAt = 0;

  constructor(perSecond: number) {
    this.#costMs = SECOND / perSecond;
  }

  /** `now` is by a clock that never goes back. */
  allows(key: string, now: number): boolean {
    if (now - this.#sweptAt > SECOND) this.#sweep(now);
    const restedAt = Math.max(this.#restedAt.get(key) ?? now, now) + this.#costMs;
    if (restedAt > now + SECOND) return false;
    this.#restedAt.set(key, restedAt);
    return true;
  }

  #sweep(now: number): void {
    this.#sweptAt = now;
    for (const [key, at] of this.#restedAt) if (at <= now) this.#restedAt.delete(key);
  }
}
