// Once a 410 is recorded the endpoint is disabled: nothing more is queued for it, and nothing more is sent.

import { hinderedSince, LAG_MS } from "./duplicates.ts";
import { ANSWERS, type Evidence, eventsOf } from "./evidence.ts";
import type { Match } from "./match.ts";
import type { Finding } from "./rules.ts";

export function* checkGone(evidence: Evidence, { firstGone, caused }: Match): Generator<Finding> {
  const { publishes, arrivals, log, windows } = evidence;

  /** Whether the node that got the first 410 has had time to record it, with no fault in its way. */
  function isOverdue(endpoint: number, time: number): boolean {
    const first = firstGone.get(endpoint);
    if (!first || time <= first.at + LAG_MS) return false;
    return hinderedSince(windows, first.node, time) === undefined;
  }

  for (const endpoint of firstGone.keys()) {
    const reason = log.unhealthy.find((each) => each.endpoint === endpoint)?.disabledReason;
    if (reason !== "gone") yield ["unheeded", `endpoint ${endpoint} is not disabled as gone`];

    // A 202 with no delivery shows that the disabling was committed by then, whatever faults there were.
    const events = eventsOf(endpoint, publishes);
    const disabledBy = events
      .filter((event) => publishes.deliveries[event] === 0)
      .reduce((time, event) => Math.min(time, publishes.acknowledgedAt[event] ?? time), Infinity);
    for (const event of events) {
      const sentAt = publishes.sentAt[event] ?? 0;
      if (log.deliveries[event] !== 0 && (sentAt > disabledBy || isOverdue(endpoint, sentAt)))
        yield ["unheeded", `event ${event} was queued for an endpoint that had gone`];
      if (caused.get(event)?.some(({ answer }, index, all) => answer === ANSWERS.gone && all[index + 1]))
        yield ["unheeded", `event ${event} was retried after a 410`];
    }
  }

  for (const [, { event, endpoint, node, at }] of arrivals.entries()) {
    // A node that thaws can still send what it had begun before another took over.
    if (isOverdue(endpoint, at) && hinderedSince(windows, node, at) === undefined)
      yield ["unheeded", `event ${event} was sent to an endpoint that had gone`];
  }
}
