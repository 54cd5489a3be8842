// The purge steps over events that a pending delivery keeps, and a long pause can keep millions. Going over those every
// second would take all its time. So a pass starts where the last one ended, and from the very beginning only as
// often as that is cheap.

import { HOUR, SECOND } from "../rules/duration.ts";
import { firstIdAt, type IdPrefix } from "../rules/ids.ts";
import type { PurgePlace } from "../store/log/purge.ts";

/** For each slice that a pass from the beginning has spent on old ground, the next such pass waits this long. */
const REST_PER_SLICE_MS = 10 * SECOND;
const LONGEST_REST_MS = HOUR;

export class Passes {
  readonly #prefix: IdPrefix;
  #place: PurgePlace;
  /** Every id before this has been gone over. */
  #reached = "";
  #slicesOnOldGround = 0;
  #restsUntil = -Infinity;

  constructor(prefix: IdPrefix) {
    this.#prefix = prefix;
  }

  get isUnderWay(): boolean {
    return this.#place !== undefined;
  }

  /** Where the next slice begins. */
  place(now: number): string {
    return this.#place ?? (now < this.#restsUntil ? this.#reached : "");
  }

  /** Notes where a slice has ended. */
  reach(place: PurgePlace, { now, cutoff }: { now: number; cutoff: number }): void {
    this.#place = place;
    if (place !== undefined) {
      if (place < this.#reached) this.#slicesOnOldGround++;
      return;
    }
    if (this.#slicesOnOldGround > 0)
      this.#restsUntil = now + Math.min(this.#slicesOnOldGround * REST_PER_SLICE_MS, LONGEST_REST_MS);
    this.#slicesOnOldGround = 0;
    this.#reached = firstIdAt(this.#prefix, cutoff);
  }
}
