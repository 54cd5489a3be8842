// Accounts for every acknowledged event: it arrived and succeeded, or its receiver or a cancel is why it did not.

import { FEW_ATTEMPTS } from "./cast.ts";
import {
  ANSWERS,
  byEvent,
  cancelsInTime,
  type Evidence,
  endpointOf,
  type FailedDelivery,
} from "./evidence.ts";
import type { Match } from "./match.ts";
import type { Finding } from "./rules.ts";

/** `arrived` is 1 for each event that reached its endpoint under its id. */
export function* checkEndings(evidence: Evidence, match: Match, arrived: Uint8Array): Generator<Finding> {
  const { publishes, arrivals, log, roles } = evidence;
  const failures = byEvent(log.failures);
  const cancels = cancelsInTime(evidence);
  const wasGone = (event: number, time: number) =>
    time >= (match.firstGone.get(endpointOf(event))?.at ?? Infinity);

  function hasFewAttempts(event: number): boolean {
    const kind = roles[endpointOf(event)]?.kind;
    return kind === "failing" || kind === "hanging";
  }

  function judgeFailed(event: number, { closure, endedAt }: FailedDelivery): Finding | undefined {
    if (closure === "cancelled" && cancels.has(event)) return judgeCancelled(event);
    if (closure !== null) {
      if (closure === "endpoint_disabled" && wasGone(event, endedAt)) return undefined;
      return ["lost", `event ${event} was closed as ${closure} for no reason`];
    }
    if (match.caused.get(event)?.at(-1)?.answer === ANSWERS.gone) return undefined;
    const attempts = failures.get(event)?.length ?? 0;
    if (hasFewAttempts(event) && attempts === FEW_ATTEMPTS) return undefined;
    return ["misrecorded", `event ${event} was given up after ${attempts} attempts`];
  }

  /** The attempt that was on the wire may have succeeded. */
  function judgeCancelled(event: number): Finding | undefined {
    if (log.receipts[event] !== -1) return judgeSucceeded(event);
    if (hasFewAttempts(event) && (failures.get(event)?.length ?? 0) > FEW_ATTEMPTS)
      return ["misrecorded", `event ${event} had more attempts than its schedule allows`];
    return undefined;
  }

  function judgeSucceeded(event: number): Finding | undefined {
    const receipt = log.receipts[event] ?? -1;
    const success = arrivals.get(receipt);
    if (success?.event !== event || success.answer !== ANSWERS.healthy)
      return ["misrecorded", `event ${event} has no success that its receiver gave`];
    if (hasFewAttempts(event) && (failures.get(event)?.length ?? 0) >= FEW_ATTEMPTS)
      return ["misrecorded", `event ${event} had more attempts than its schedule allows`];
    return undefined;
  }

  function judge(event: number): Finding | undefined {
    const [promised, stored] = [publishes.deliveries[event], log.deliveries[event]];
    const failed = log.failed.get(event);
    if (promised === 0 && !wasGone(event, publishes.acknowledgedAt[event] ?? 0))
      return ["lost", `event ${event} made no delivery, although its endpoint had not gone`];
    if (promised !== 0 && !failed && !arrived[event]) return ["lost", `event ${event} never arrived`];
    if (log.fingerprints[event] !== publishes.fingerprints[event])
      return ["lost", `event ${event} is not in the log`];
    if (stored === 0 && (promised !== 0 || arrived[event]))
      return ["lost", `event ${event} has no delivery in the log`];
    if (stored !== promised || (stored ?? 0) > 1)
      return ["miscounted", `event ${event} has ${stored} deliveries, and its 202 said ${promised}`];
    if (stored === 0) return undefined;
    return failed ? judgeFailed(event, failed) : judgeSucceeded(event);
  }

  for (const [event, id] of publishes.fingerprints.entries()) {
    const finding = id !== 0 && judge(event);
    if (finding) yield finding;
  }
}
