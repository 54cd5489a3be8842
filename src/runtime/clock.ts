/**
 * Time as Relay sees it. Tests supply their own, and so walk days of retries in moments.
 *
 * The system's clock can be set back or forward, so it only dates what is stored or sent. Waiting is
 * measured by `elapsed` and `after`, which such a step does not move.
 */
export interface Clock {
  /** Unix milliseconds. */
  now(): number;
  /** Milliseconds since some moment in the past. It never goes back. */
  elapsed(): number;
  /** Calls back once, never synchronously, when `ms` have elapsed. Returns a function that cancels. */
  after(ms: number, callback: () => void): () => void;
}

/** Node fires a timer of more than about 25 days at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  elapsed: () => performance.now(),
  after(ms, callback) {
    const timer = setTimeout(callback, Math.min(Math.max(0, Math.ceil(ms)), LONGEST_TIMER_MS));
    return () => clearTimeout(timer);
  },
};
