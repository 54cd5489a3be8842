/** A new connection that hangs and times out costs about half a millisecond, so this is an eighth of a core. */
const PER_SECOND = 250;

/** Four endpoints' default concurrency go out at once. */
const BURST = 200;

const TICK_MS = 8;

/**
 * Spreads out each account's attempts at endpoints that are not known to answer. Thousands that started
 * together would also time out together, and stall the event loop for everyone both times. An answer
 * gives its admission back, so endpoints that work are not slowed. This is about the CPU, so it runs on real time.
 */
export class Ramp<Lane extends { account: string }> {
  readonly #accounts = new Map<string, { used: number; waiting: Set<Lane> }>();
  readonly #wake: (lane: Lane) => void;
  #timer: NodeJS.Timeout | undefined;

  constructor(wake: (lane: Lane) => void) {
    this.#wake = wake;
  }

  /** If false, the lane is woken when there is room. */
  admit(lane: Lane): boolean {
    const account = this.#accounts.get(lane.account) ?? { used: 0, waiting: new Set() };
    this.#accounts.set(lane.account, account);
    this.#timer ??= setInterval(() => this.#tick(), TICK_MS).unref();
    if (account.used + 1 > BURST) {
      account.waiting.add(lane);
      return false;
    }
    account.used++;
    return true;
  }

  /** An attempt that was admitted has been answered, or was not made. */
  giveBack(account: string, admissions = 1): void {
    const state = this.#accounts.get(account);
    if (!state) return;
    state.used = Math.max(0, state.used - admissions);
    let room = Math.floor(BURST - state.used);
    for (const lane of state.waiting) {
      if (room-- === 0) break;
      state.waiting.delete(lane);
      this.#wake(lane);
    }
    if (state.used === 0 && state.waiting.size === 0) this.#accounts.delete(account);
  }

  #tick(): void {
    for (const account of this.#accounts.keys()) this.giveBack(account, (PER_SECOND * TICK_MS) / 1000);
    if (this.#accounts.size > 0) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
  }
}
