import { addTo } from "../runtime/collections.ts";

/** A slot is a socket, or 32 KiB of payload in memory. One account can fill half of this: 128 MiB. */
const BUDGET = 8192;
const BYTES_PER_SLOT = 32 * 1024;

export function payloadSlots(bytes: number): number {
  return Math.floor(bytes / BYTES_PER_SLOT);
}

interface Holder {
  endpointId: string;
  account: string;
}

/**
 * Shares out a node's sockets and memory. A lane's own use, its account's and everyone's are added
 * up against the budget, so the more a lane or an account holds, the sooner it is refused: however
 * many of them hang, there is room left for the next.
 */
export class Slots {
  #total = 0;
  readonly #byAccount = new Map<string, number>();
  readonly #byLane = new Map<string, number>();

  get hasRoom(): boolean {
    return this.#total < BUDGET / 2;
  }

  /** Returns the function that gives the slots back, or undefined if the lane must wait. */
  take(lane: Holder, bytes: number): (() => void) | undefined {
    const own = this.#byLane.get(lane.endpointId) ?? 0;
    const account = this.#byAccount.get(lane.account) ?? 0;
    // Busy lanes stop at a third, which leaves the account room for lanes that have nothing in flight.
    if ((own === 0 ? 0 : own + account) + account + this.#total >= BUDGET) return undefined;

    const slots = 1 + payloadSlots(bytes);
    this.#count(lane, slots);
    return () => this.#count(lane, -slots);
  }

  #count(lane: Holder, slots: number): void {
    this.#total += slots;
    addTo(this.#byAccount, lane.account, slots);
    addTo(this.#byLane, lane.endpointId, slots);
  }
}
