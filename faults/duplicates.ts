// When an arrival may be missing from the log. A node keeps an outcome until storage takes it, so it
// can only forget one by being killed, by being frozen, or by losing its lease. No other fault excuses any.

import { LEASE_MS } from "../src/dispatch/lease.ts";
import { SECOND } from "../src/rules/duration.ts";
import { HANG_TIMEOUT_MS } from "./cast.ts";
import { ANSWERS, type Arrival, type Evidence, type Window } from "./evidence.ts";

/** How far recording may be behind sending when a fault begins, on a busy machine. */
export const LAG_MS = 5 * SECOND;

/** A request that was under way arrives within this, and is answered in its turn give or take this. */
export const TRANSIT_MS = 1.5 * SECOND;

/** A node reconnects and renews its lease within this; after a silence, each dead connection must first time out. */
export const recoveryMs = ({ kind }: Window) => (kind === "half-open" ? 20 : 5) * SECOND;

/** A lease can run out this soon into a fault, since its last renewal came before. */
const LAPSE_MS = 0.8 * LEASE_MS;

/** A moment at which a node forgot the outcomes that it had not recorded. */
interface Loss {
  node: number;
  at: number;
  /** Faults had kept it from recording since then. */
  since: number;
  /** By endpoint, the last arrival before the loss that the node did record. */
  lastRecorded: number[];
}

/** Gives the test for whether a fault explains an unrecorded arrival. `recorded` is by receipt. */
export function excuser(
  { arrivals, windows, lapses, stops }: Evidence,
  recorded: Uint8Array,
): (arrival: Arrival) => boolean {
  const moments = [
    ...windows.flatMap(({ kind, node, from, to }) => {
      if (node === undefined || (kind !== "kill" && kind !== "freeze")) return [];
      return { node, at: kind === "kill" ? from : to };
    }),
    ...lapses,
    // A stopping node may end before it learns that its lease is gone.
    ...stops.filter(({ node, at }) => at - (hinderedSince(windows, node, at) ?? at) >= LAPSE_MS),
  ];
  const losses = moments.flatMap(({ node, at }): Loss | [] => {
    const since = hinderedSince(windows, node, at);
    return since === undefined ? [] : { node, at, since, lastRecorded: [] };
  });

  for (const [receipt, { endpoint, node, at }] of arrivals.entries()) {
    if (!recorded[receipt]) continue;
    for (const loss of losses) if (loss.node === node && at <= loss.at) loss.lastRecorded[endpoint] = at;
  }

  return ({ node, endpoint, at, answer }) => {
    // A request that hangs has no outcome to record until it times out.
    const endedAt = answer === ANSWERS.hanging ? at + HANG_TIMEOUT_MS : at;
    return losses.some(
      (loss) =>
        loss.node === node &&
        endedAt >= loss.since - LAG_MS &&
        at <= loss.at + TRANSIT_MS &&
        // Outcomes are recorded in order. If a later one was, this one was dropped before the fault.
        endedAt >= (loss.lastRecorded[endpoint] ?? 0) - TRANSIT_MS,
    );
  };
}

/** The start of the unbroken run of faults that the node was under at this time, if any. */
export function hinderedSince(windows: Window[], node: number, time: number): number | undefined {
  let since: number | undefined;
  const latestFirst = windows
    .filter((window) => window.kind !== "rolling-restart")
    .filter((window) => (window.node ?? node) === node && window.from <= time)
    .sort((a, b) => b.to + recoveryMs(b) - (a.to + recoveryMs(a)));
  for (const window of latestFirst) {
    if (window.to + recoveryMs(window) >= (since ?? time)) since = Math.min(since ?? time, window.from);
  }
  return since;
}
