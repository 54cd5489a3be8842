import { getOrAdd } from "../runtime/collections.ts";

/** What an account may use: this much at once, and then so much a second. */
export interface Allowance {
  burst: number;
  perSecond: number;
}

/**
 * In attempts at endpoints that are not known to answer. Thousands that started together would also time out
 * together, and stall the event loop both times. Each costs about half a millisecond, so this is an eighth of a core.
 * The burst lets four endpoints' default concurrency go out at once.
 */
export const UNPROVEN: Allowance = { burst: 200, perSecond: 250 };

/**
 * In lanes that this node takes up. Reading one's settings, opening its credentials, finding its host and recording its
 * first outcome take about half a millisecond. A thousand at once would fill every thread for half a second.
 */
export const COLD: Allowance = { burst: 50, perSecond: 500 };

/**
 * In slots of payload: about 64 MiB a second. Signing and writing one MiB takes some milliseconds. Without gaps between
 * those, another account's webhook would wait for one at each of its steps.
 */
export const BULK: Allowance = { burst: 32, perSecond: 2048 };

const TICK_MS = 8;

/** Spreads out each account's costly steps. This is about the CPU, so it runs on real time. */
export class Ramp<Lane extends { account: string }> {
  readonly #allowance: Allowance;
  readonly #accounts = new Map<string, { used: number; waiting: Set<Lane> }>();
  readonly #wake: (lane: Lane) => void;
  #timer: NodeJS.Timeout | undefined;

  constructor(allowance: Allowance, wake: (lane: Lane) => void) {
    this.#allowance = allowance;
    this.#wake = wake;
  }

  /** If false, the lane is woken when there is room. Any room admits any cost, so the costly cannot be starved. */
  hasRoomFor(lane: Lane): boolean {
    const account = this.#accounts.get(lane.account);
    if (!account || account.used + 1 <= this.#allowance.burst) return true;
    account.waiting.add(lane);
    return false;
  }

  /** The same, and uses the room. */
  admit(lane: Lane, cost = 1): boolean {
    if (!this.hasRoomFor(lane)) return false;
    getOrAdd(this.#accounts, lane.account, () => ({ used: 0, waiting: new Set<Lane>() })).used += cost;
    this.#timer ??= setInterval(() => this.#tick(), TICK_MS).unref();
    return true;
  }

  /** For a step that turned out not to be costly. */
  giveBack(account: string, cost = 1): void {
    const state = this.#accounts.get(account);
    if (!state) return;
    state.used = Math.max(0, state.used - cost);
    let room = Math.floor(this.#allowance.burst - state.used);
    for (const lane of state.waiting) {
      if (room-- <= 0) break;
      state.waiting.delete(lane);
      this.#wake(lane);
    }
    if (state.used === 0 && state.waiting.size === 0) this.#accounts.delete(account);
  }

  #tick(): void {
    const earned = (this.#allowance.perSecond * TICK_MS) / 1000;
    for (const account of this.#accounts.keys()) this.giveBack(account, earned);
    if (this.#accounts.size > 0) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
  }
}
