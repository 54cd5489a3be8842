// Matches the attempts in Relay's log with the requests that receivers got.

import { HANG_TIMEOUT_MS } from "./cast.ts";
import { ANSWERS, type Arrival, byEvent, type Evidence, type Failure, isCancelled } from "./evidence.ts";

/** Relay's timer and its stopwatch are different clocks, and each rounds. */
const ROUNDING_MS = 20;

export interface Match {
  /** By receipt, 1 if the log has an attempt that is this arrival. */
  recorded: Uint8Array;
  /** By event, the recorded arrivals that the receiver failed, earliest first. */
  caused: Map<number, Received[]>;
  /** Failed attempts that neither a receiver caused nor Relay took upon itself. */
  uncaused: Failure[];
  /** By endpoint, the first recorded arrival that was answered with 410, unless its delivery was cancelled. */
  firstGone: Map<number, Arrival>;
}

export type Received = Arrival & { receipt: number };

export function match({ arrivals, log }: Evidence): Match {
  const recorded = new Uint8Array(arrivals.length);
  const misbehaved: Received[] = [];
  for (const [receipt, arrival] of arrivals.entries()) {
    if (arrival.answer !== ANSWERS.healthy) misbehaved.push({ ...arrival, receipt });
    else if (log.receipts[arrival.event] === receipt) recorded[receipt] = 1;
  }

  const candidates = byEvent(misbehaved);
  const uncaused: Failure[] = [];
  for (const failure of log.failures) {
    if (failure.cause === "internal_error") continue;
    // An arrival explains one attempt only.
    const cause = candidates
      .get(failure.event)
      ?.find((arrival) => !recorded[arrival.receipt] && explains(arrival, failure));
    if (cause) recorded[cause.receipt] = 1;
    else uncaused.push(failure);
  }

  const caused = misbehaved.filter(({ receipt }) => recorded[receipt]);
  const firstGone = new Map<number, Arrival>();
  for (const arrival of caused) {
    if (
      arrival.answer === ANSWERS.gone &&
      !firstGone.has(arrival.endpoint) &&
      !isCancelled(log, arrival.event)
    )
      firstGone.set(arrival.endpoint, arrival);
  }
  return { recorded, caused: byEvent(caused), uncaused, firstGone };
}

/** A request that hung has no answer to carry its receipt, so it must have come while Relay waited the timeout out. */
function explains({ answer, receipt, at }: Received, failure: Failure): boolean {
  if (answer !== ANSWERS.hanging) return failure.cause === `${answer}` && failure.receipt === receipt;
  const { cause, startedAt, durationMs } = failure;
  return (
    cause === "timeout" &&
    durationMs >= HANG_TIMEOUT_MS - ROUNDING_MS &&
    at >= startedAt &&
    at <= startedAt + durationMs
  );
}
