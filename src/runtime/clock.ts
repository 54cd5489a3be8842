/** Time as Relay sees it. Tests supply their own, and so walk days of retries in moments. */
export interface Clock {
  /** Unix milliseconds. */
  now(): number;
  /** Calls back once, never synchronously, when `time` has come. Returns a function that cancels. */
  at(time: number, callback: () => void): () => void;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  at(time, callback) {
    const timer = setTimeout(callback, Math.max(0, time - Date.now()));
    return () => clearTimeout(timer);
  },
};
