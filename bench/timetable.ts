import { setTimeout as pause } from "node:timers/promises";

/** Nothing is waited for longer than this. A longer wait counts as Infinity, and reads as `STALLED`. */
export const STALL_MS = 30_000;
export const STALLED = `over ${STALL_MS / 1000} s`;

/**
 * Starts `act` so many times a second until `window` settles, whether or not earlier acts have ended.
 * Returns how long each took from when it was due, so that a stall counts against all that it held up.
 */
export async function onTimetable(
  perSecond: number,
  window: Promise<unknown>,
  act: () => Promise<unknown>,
): Promise<number[]> {
  const start = performance.now();
  const acts: { dueAt: number; took?: number }[] = [];
  const failures: unknown[] = [];
  let closedAt = Infinity;
  const close = () => {
    closedAt = performance.now();
  };
  window.then(close, close);

  for (let dueAt = start; dueAt < closedAt && failures.length === 0; dueAt += 1000 / perSecond) {
    while (performance.now() < dueAt) await pause(dueAt - performance.now());
    if (dueAt > closedAt) break;
    const own: (typeof acts)[number] = { dueAt };
    acts.push(own);
    act().then(
      () => {
        own.took = performance.now() - own.dueAt;
      },
      (error) => failures.push(error),
    );
  }

  while (failures.length === 0) {
    const now = performance.now();
    const stalled = acts.filter(({ dueAt, took = now - dueAt }) => took > STALL_MS).length;
    const waits = acts.map(({ took = Infinity }) => (took > STALL_MS ? Infinity : took));
    // Once over a hundredth have stalled, the rest can change neither the p99 nor the longest wait.
    if (stalled === waits.filter((wait) => wait === Infinity).length || stalled > acts.length / 100)
      return waits;
    await pause(20);
  }
  throw failures[0];
}

/** How long the work took, or Infinity as soon as it has stalled. */
export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  const done = work().then(() => performance.now() - start);
  return Promise.race([done, pause(STALL_MS, Infinity, { ref: false })]);
}
