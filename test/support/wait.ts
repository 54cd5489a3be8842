import { setTimeout as pause } from "node:timers/promises";

/** Only catches a hang, and is below the test timeout so that the failure says what was awaited. */
const PATIENCE_MS = 30_000;

/** Looking takes CPU from what is awaited, so the longer the wait has been, the rarer the looks. */
const pollMs = (waitedMs: number) => Math.min(5 + waitedMs / 10, 100);

/** Polls until `look` gives something truthy, and returns it. `what` completes "waiting for …". */
export async function waitFor<T>(
  what: string | (() => string),
  look: () => T | Promise<T>,
): Promise<Exclude<NonNullable<T>, false>> {
  const start = performance.now();
  while (performance.now() - start < PATIENCE_MS) {
    const found = await look();
    if (found) return found as Exclude<NonNullable<T>, false>;
    await pause(pollMs(performance.now() - start));
  }
  throw new Error(`Gave up waiting for ${typeof what === "string" ? what : what()}`);
}
