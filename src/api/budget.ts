// Bodies being read and answers being written share a budget of bytes, so that no number of requests can
// use up the node's memory. Each party can hold only its share, so that none can crowd out the others.

import { SECOND } from "../rules/duration.ts";
import { Refusal } from "../rules/refusal.ts";
import type { Clock } from "../runtime/clock.ts";
import { addTo } from "../runtime/collections.ts";

/** Callers who count as one. */
export interface Party {
  name: string;
  /** The fraction of the budget that it can hold. One request alone may take more. */
  share: number;
  /** The refusal when its own share is what is full. */
  refusal: "rate_limited" | "unavailable";
}

/** The bytes that one request holds. */
export interface Hold {
  readonly party: Party;
  /** Holds at least this many from now on, if there is room at once. */
  grow(bytes: number): boolean;
  /** The same, but waits its turn for room. It rejects with `refusal()` if that takes too long. */
  wait(bytes: number): Promise<void>;
  /** Holds exactly this many, room or not: for bytes that exist already, and with 0, to let go. */
  set(bytes: number): void;
  /** Until it is called with undefined, a newer request of its party may take its room, and calls `giveUp`. */
  offer(giveUp: (() => void) | undefined): void;
  refusal(): Refusal;
}

/** Long enough for a burst of pages to be served in turn, and short of any client's patience. */
const LONGEST_WAIT_MS = 10 * SECOND;

/** Of one party. Each holds a connection, and the start of its body. */
export const MOST_WAITING = 1000;

export class Budget {
  readonly #size: number;
  readonly #clock: Clock;
  #used = 0;
  readonly #usedBy = new Map<string, number>();
  /** For each party, its waiting requests in order. Each is a function that takes its room if it can. */
  readonly #waiting = new Map<string, Set<() => boolean>>();
  /** The holds whose room is on offer, oldest first, each with how to take it. */
  readonly #offers = new Map<Hold, { party: Party; takeRoom(): void }>();

  constructor(size: number, clock: Clock) {
    this.#size = size;
    this.#clock = clock;
  }

  /** Starts a request's hold, at no bytes. */
  open(party: Party): Hold {
    let held = 0;
    let wanted = 0;
    const fitsIn = (limit: number, used: number) => used === held || used - held + wanted <= limit;
    const fitsShare = () => fitsIn(this.#size * party.share, this.#usedBy.get(party.name) ?? 0);
    const set = (bytes: number) => {
      const change = bytes - held;
      held = bytes;
      if (change !== 0) this.#count(party, change);
    };
    const take = () => {
      const fits = fitsShare() && fitsIn(this.#size, this.#used);
      if (fits) set(wanted);
      return fits;
    };
    const grow = (bytes: number) => {
      if (bytes <= held) return true;
      wanted = bytes;
      for (const [older, offered] of this.#offers) {
        if (older === hold || fitsShare()) break;
        if (offered.party.name === party.name) offered.takeRoom();
      }
      // A new request must not overtake those of its party that wait.
      return (held > 0 || !this.#waiting.has(party.name)) && take();
    };
    const refusal = () =>
      fitsShare() && !fitsIn(this.#size, this.#used)
        ? new Refusal(
            "unavailable",
            "This node has too many large requests and answers under way. Try again shortly.",
          )
        : new Refusal(
            party.refusal,
            "Too many of your requests and answers are under way. Send fewer at once, and try again.",
          );
    const wait = async (bytes: number) => {
      if (!grow(bytes) && !(await this.#queue(party, take))) throw refusal();
    };
    const offer = (giveUp: (() => void) | undefined) => {
      if (!giveUp) return void this.#offers.delete(hold);
      const takeRoom = () => {
        offer(undefined);
        set(0);
        giveUp();
      };
      this.#offers.set(hold, { party, takeRoom });
    };
    const hold: Hold = { party, grow, wait, set, offer, refusal };
    return hold;
  }

  #count({ name }: Party, change: number): void {
    this.#used += change;
    addTo(this.#usedBy, name, change);
    if (change < 0) this.#serveWaiting();
  }

  /** Resolves with whether `take` succeeded in time. */
  #queue({ name }: Party, take: () => boolean): Promise<boolean> | false {
    const line = this.#waiting.get(name) ?? new Set();
    if (line.size >= MOST_WAITING) return false;
    return new Promise((resolve) => {
      const leave = (isServed: boolean) => {
        cancel();
        line.delete(tryToTake);
        if (line.size === 0) this.#waiting.delete(name);
        resolve(isServed);
        return isServed;
      };
      const tryToTake = () => take() && leave(true);
      const cancel = this.#clock.after(LONGEST_WAIT_MS, () => {
        leave(false);
        this.#serveWaiting();
      });
      this.#waiting.set(name, line.add(tryToTake));
    });
  }

  /** Parties take turns: one that is served goes to the back, where this loop meets it again. */
  #serveWaiting(): void {
    for (const [name, line] of this.#waiting) {
      const [first] = line;
      if (first?.() && this.#waiting.delete(name)) this.#waiting.set(name, line);
    }
  }
}
