/** Time as Relay sees it. Tests supply their own, and so walk days of retries in moments. */
export interface Clock {
  /** Unix milliseconds. */
  now(): number;
  /** Calls back once, never synchronously, when `time` has come. Returns a function that cancels. */
  at(time: number, callback: () => void): () => void;
}

/** Node fires a timer of more than about 25 days at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  at(time, callback) {
    const timer = setTimeout(callback, Math.min(Math.max(0, time - Date.now()), LONGEST_TIMER_MS));
    return () => clearTimeout(timer);
  },
};
