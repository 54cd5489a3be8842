// An ordered endpoint has one attempt in flight at a time. If A was acknowledged before B was published,
// B is not sent until A has succeeded, has finally failed or is being cancelled. A repeat of A may still come
// after B, since delivery is at least once, and like any other repeat it needs a fault to explain it.

import { TRANSIT_MS } from "./duplicates.ts";
import { ANSWERS, cancelsInTime, type Evidence, endpointOf, eventsOf } from "./evidence.ts";
import type { Match } from "./match.ts";
import type { Finding } from "./rules.ts";

export function* checkOrder(evidence: Evidence, match: Match): Generator<Finding> {
  yield* overtakings(evidence, match);
  yield* crowdings(evidence);
}

function* crowdings({ overlaps, arrivals, windows }: Evidence): Generator<Finding> {
  for (const receipts of overlaps) {
    const [earlier, later] = receipts.map((receipt) => arrivals.get(receipt));
    if (!earlier || !later) throw new Error(`There are no arrivals ${receipts}`);
    // A frozen node's request can stay open, or leave as it thaws, while its successor is sending.
    const spansFreeze = windows.some(
      ({ kind, node, from, to }) =>
        kind === "freeze" &&
        (node === earlier.node || node === later.node) &&
        later.at >= from &&
        later.at <= to + TRANSIT_MS,
    );
    if (earlier.node === later.node || !spansFreeze)
      yield ["disordered", `event ${later.event} was sent while event ${earlier.event} was in flight`];
  }
}

function* overtakings(evidence: Evidence, { caused }: Match): Generator<Finding> {
  const { publishes, arrivals, log, roles } = evidence;
  const cancels = cancelsInTime(evidence);
  // Receipts stand for time here, since they are in the order of arrival and never tie.
  const firstArrival = new Map<number, number>();
  const firstSuccess = new Map<number, number>();
  const lines = roles.map((): { receipt: number; at: number }[] => []);
  for (const [receipt, { event, endpoint, answer, at }] of arrivals.entries()) {
    if (!roles[endpoint]?.ordered) continue;
    lines[endpoint]?.push({ receipt, at });
    if (!firstArrival.has(event)) firstArrival.set(event, receipt);
    if (answer === ANSWERS.healthy && !firstSuccess.has(event)) firstSuccess.set(event, receipt);
  }

  /** The arrival after which the event holds the line no longer. After a 410 nothing may follow. */
  function releaseOf(event: number): number {
    const last = caused.get(event)?.at(-1);
    const isExhausted = last && last.answer !== ANSWERS.gone && log.failed.get(event)?.closure === null;
    const cancel = cancels.get(event);
    const afterCancel = cancel && lines[endpointOf(event)]?.find(({ at }) => at >= cancel.askedAt);
    const ending = firstSuccess.get(event) ?? (isExhausted ? last.receipt : Infinity);
    return Math.min(ending, afterCancel?.receipt ?? Infinity);
  }

  const sentAt = (event: number) => publishes.sentAt[event] ?? 0;
  const acknowledgedAt = (event: number) => publishes.acknowledgedAt[event] ?? 0;
  for (const [endpoint, { ordered }] of roles.entries()) {
    if (!ordered) continue;
    const events = eventsOf(endpoint, publishes);
    const latestFirst = events.toSorted((a, b) => acknowledgedAt(b) - acknowledgedAt(a));
    // Of the events acknowledged so far, this is the one that held the line longest.
    let holder = { event: -1, release: -1 };
    for (const event of events.toSorted((a, b) => sentAt(a) - sentAt(b))) {
      let earlier = latestFirst.at(-1);
      for (; earlier !== undefined && acknowledgedAt(earlier) < sentAt(event); earlier = latestFirst.at(-1)) {
        latestFirst.pop();
        const release = releaseOf(earlier);
        if (release > holder.release) holder = { event: earlier, release };
      }
      if ((firstArrival.get(event) ?? Infinity) < holder.release)
        yield ["disordered", `event ${event} overtook event ${holder.event}`];
    }
  }
}
