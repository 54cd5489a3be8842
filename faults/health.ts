// What Relay concludes about an endpoint, and tells the operator, must follow from what its receiver did.

import { isLate } from "./cancels.ts";
import { TRANSIT_MS } from "./duplicates.ts";
import { ANSWERS, cancelsInTime, type Evidence, isCancelled } from "./evidence.ts";
import type { Match } from "./match.ts";
import type { Finding } from "./rules.ts";

export function* checkHealth(evidence: Evidence, match: Match): Generator<Finding> {
  const { arrivals, log } = evidence;
  for (const { event, cause, startedAt, durationMs } of match.uncaused) {
    yield [
      "blamed",
      `event ${event}: ${cause} after ${durationMs} ms from ${new Date(startedAt).toISOString()}`,
    ];
  }

  const exhausted = [...log.failed].flatMap(([event, { closure }]) => {
    const last = match.caused.get(event)?.at(-1);
    return closure === null && last && last.answer !== ANSWERS.gone ? last : [];
  });
  // An attempt that is recorded after its delivery was cancelled neither begins a spell nor ends one.
  const beforeCancels = [...cancelsInTime(evidence).values()].flatMap(
    (cancel) => match.caused.get(cancel.event)?.filter((arrival) => !isLate(arrival, cancel)) ?? [],
  );
  // Any other failure was followed by the success of its retry, which ends the spell.
  const unrecovered = [...exhausted, ...beforeCancels];
  const lastSuccessAt: number[] = [];
  for (const [receipt, { event, endpoint, answer, at }] of arrivals.entries()) {
    if (answer === ANSWERS.healthy && match.recorded[receipt] && !isCancelled(log, event))
      lastSuccessAt[endpoint] = at;
  }

  for (const { endpoint, disabledReason } of log.unhealthy) {
    if (match.firstGone.has(endpoint)) continue;
    const endedFailing = unrecovered.some(
      (last) => last.endpoint === endpoint && last.at + TRANSIT_MS >= (lastSuccessAt[endpoint] ?? 0),
    );
    if (disabledReason !== null) yield ["blamed", `endpoint ${endpoint} is disabled as ${disabledReason}`];
    else if (!endedFailing) yield ["blamed", `endpoint ${endpoint} is failing`];
  }

  const due = new Map([
    ["endpoint.disabled", match.firstGone.size],
    ["delivery.failed", exhausted.length],
  ]);
  for (const type of new Set([...due.keys(), ...log.notices.keys()])) {
    const [raised, wanted] = [log.notices.get(type) ?? 0, due.get(type) ?? 0];
    if (raised !== wanted) yield ["miscounted", `the operator got ${raised} ${type} events, not ${wanted}`];
  }
}
