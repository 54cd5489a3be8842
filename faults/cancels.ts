// A cancel that was acknowledged holds, and what its answer said of the wire is true. Only recorded arrivals are
// judged here. Any other is a duplicate, and needs a fault to explain it.

import { HANG_TIMEOUT_MS } from "./cast.ts";
import { hinderedSince, TRANSIT_MS } from "./duplicates.ts";
import { ANSWERS, type Arrival, type Cancel, type Evidence, isCancelled } from "./evidence.ts";
import type { Match } from "./match.ts";
import type { Finding } from "./rules.ts";

export function* checkCancels(evidence: Evidence, { caused }: Match): Generator<Finding> {
  const { cancels, arrivals, log, lapses, windows } = evidence;

  /** Nobody asks a node that has lost its lanes. It can rejoin, get one back, and record what it had kept. */
  const wasNotAsked = ({ node }: Arrival, { askedAt, answeredAt }: Cancel) =>
    lapses.some(
      (lapse) =>
        lapse.node === node &&
        lapse.at >= askedAt &&
        (hinderedSince(windows, node, lapse.at) ?? Infinity) <= answeredAt,
    );

  for (const cancel of cancels) {
    const { event, answer } = cancel;
    const success = arrivals.get(log.receipts[event] ?? -1);
    const recorded = [...(caused.get(event) ?? []), ...(success ? [success] : [])];
    if (answer === "too late") {
      if (recorded.some(({ at }) => at > cancel.answeredAt))
        yield ["uncancelled", `event ${event} was said to have ended, and then had an attempt`];
      continue;
    }
    if (!isCancelled(log, event)) {
      yield ["uncancelled", `event ${event} did not end as cancelled`];
      continue;
    }
    const late = recorded.filter((arrival) => isLate(arrival, cancel) && !wasNotAsked(arrival, cancel));
    if (late.length > (answer === "on the wire" ? 1 : 0))
      yield ["uncancelled", `event ${event} was ${answer}, and then had ${late.length} more attempt(s)`];
  }
}

/** Whether this attempt of a cancelled delivery is certain to have been recorded after the cancel. */
export function isLate({ answer, at }: Arrival, { answeredAt }: Cancel): boolean {
  // Either of these would have ended the delivery.
  if (answer === ANSWERS.healthy || answer === ANSWERS.gone) return true;
  return (answer === ANSWERS.hanging ? at + HANG_TIMEOUT_MS - TRANSIT_MS : at) > answeredAt;
}
