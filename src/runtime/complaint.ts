import type { Logger } from "pino";
import { SECOND } from "../rules/duration.ts";

/** Logs a fault that may strike thousands of times in a row. One line a second says as much. */
export function complaint(log: Logger, message: string): (details: object) => void {
  let loggedAt = -Infinity;
  return (details) => {
    if (performance.now() - loggedAt < SECOND) return;
    loggedAt = performance.now();
    log.error(details, message);
  };
}
