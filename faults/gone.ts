// Once a 410 is recorded the endpoint is disabled: nothing more is queued for it, and nothing more is sent.

import { SECOND } from "../src/rules/duration.ts";
import { hinderedSince, LAG_MS } from "./duplicates.ts";
import { ANSWERS, type Evidence, eventsOf } from "./evidence.ts";
import type { Match } from "./match.ts";
import type { Finding } from "./rules.ts";

/** Relay promises no time within which it records a 410, so this only has to catch a disabling that has no effect. */
const RECORDED_WITHIN_MS = 30 * SECOND;

export function* checkGone(evidence: Evidence, { firstGone, caused }: Match): Generator<Finding> {
  const { publishes, arrivals, log, windows } = evidence;
  const isUnhindered = (node: number, time: number) => hinderedSince(windows, node, time) === undefined;

  const silentFrom = new Map<number, { node: number; at: number }>();
  for (const [endpoint, first] of firstGone) {
    const reason = log.unhealthy.find((each) => each.endpoint === endpoint)?.disabledReason;
    if (reason !== "gone") yield ["unheeded", `endpoint ${endpoint} is not disabled as gone`];

    // A 202 with no delivery shows that the disabling was committed by then, whatever faults there were.
    const events = eventsOf(endpoint, publishes);
    const disabledBy = events
      .filter((event) => publishes.deliveries[event] === 0)
      .reduce((time, event) => Math.min(time, publishes.acknowledgedAt[event] ?? time), Infinity);
    const dueBy = first.at + RECORDED_WITHIN_MS;
    silentFrom.set(endpoint, { node: first.node, at: Math.min(disabledBy + LAG_MS, dueBy) });

    for (const event of events) {
      const sentAt = publishes.sentAt[event] ?? 0;
      const isLate = sentAt > disabledBy || (sentAt > dueBy && isUnhindered(first.node, sentAt));
      if (isLate && log.deliveries[event] !== 0)
        yield ["unheeded", `event ${event} was queued for an endpoint that had gone`];
      if (caused.get(event)?.some(({ answer }, index, all) => answer === ANSWERS.gone && all[index + 1]))
        yield ["unheeded", `event ${event} was retried after a 410`];
    }
  }

  for (const [, { event, endpoint, node, at }] of arrivals.entries()) {
    const silence = silentFrom.get(endpoint);
    // A fault can keep the 410 from being recorded, and a node that thaws can still send what it had begun.
    if (silence && at > silence.at && isUnhindered(silence.node, at) && isUnhindered(node, at))
      yield ["unheeded", `event ${event} was sent to an endpoint that had gone`];
  }
}
