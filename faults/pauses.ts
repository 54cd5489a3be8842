// Nothing arrives under a pause that its sender has had time to hear of.

import { SECOND } from "../src/rules/duration.ts";
import { recoveryMs, TRANSIT_MS } from "./duplicates.ts";
import type { Arrival, Evidence, Pause, Window } from "./evidence.ts";
import type { Finding } from "./rules.ts";

/** A pause holds within a second, and a request that left by then has yet to arrive. */
export const ALLOWANCE_MS = SECOND + TRANSIT_MS;

export function* checkPauses({ pauses, arrivals, publishes, windows }: Evidence): Generator<Finding> {
  // A node that starts looks for pauses first, so a kill or a restart excuses nothing.
  const deafening = windows
    .filter(({ kind }) => kind !== "kill" && kind !== "rolling-restart")
    .sort((a, b) => a.from - b.from);

  function isBound({ event, node, at }: Arrival, { scope, from }: Pause): boolean {
    // Whatever tells a node of a delivery tells it of its lane's version too, so no fault can hide this pause.
    const isNewer = scope !== "service" && (publishes.sentAt[event] ?? 0) > from + ALLOWANCE_MS;
    return isNewer || at > heardBy(deafening, node, from);
  }

  const over: Pause[][] = [];
  for (const pause of pauses) {
    for (const endpoint of pause.endpoints) over[endpoint] = [...(over[endpoint] ?? []), pause];
  }
  for (const [, arrival] of arrivals.entries()) {
    const { event, endpoint, node, at } = arrival;
    const pause = over[endpoint]?.find((each) => at > each.from && at < each.to && isBound(arrival, each));
    if (!pause) continue;
    const when = `${new Date(at).toISOString()}, ${at - pause.from} ms into the ${pause.scope}'s pause`;
    yield ["unpaused", `event ${event} from node ${node} at ${when}`];
  }
}

/** When the node has first had the whole allowance without a fault. `windows` are in the order of their starts. */
function heardBy(windows: Window[], node: number, pausedAt: number): number {
  let calmFrom = pausedAt;
  for (const window of windows) {
    if ((window.node ?? node) === node && window.from <= calmFrom + ALLOWANCE_MS)
      calmFrom = Math.max(calmFrom, window.to + recoveryMs(window));
  }
  return calmFrom + ALLOWANCE_MS;
}
