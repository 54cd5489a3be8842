import { setTimeout as pause } from "node:timers/promises";

/** Only catches a hang, and is below the test timeout so that the failure says what was awaited. */
const PATIENCE_MS = 30_000;
const POLL_MS = 5;

/** Polls until `look` gives something truthy, and returns it. `what` completes "waiting for …". */
export async function waitFor<T>(
  what: string | (() => string),
  look: () => T | Promise<T>,
): Promise<Exclude<NonNullable<T>, false>> {
  const deadline = performance.now() + PATIENCE_MS;
  while (performance.now() < deadline) {
    const found = await look();
    if (found) return found as Exclude<NonNullable<T>, false>;
    await pause(POLL_MS);
  }
  throw new Error(`Gave up waiting for ${typeof what === "string" ? what : what()}`);
}
