// What Relay concludes about an endpoint, and tells the operator, must follow from what its receiver did.

import { TRANSIT_MS } from "./duplicates.ts";
import { ANSWERS, type Evidence } from "./evidence.ts";
import type { Match } from "./match.ts";
import type { Finding } from "./rules.ts";

export function* checkHealth({ arrivals, log }: Evidence, match: Match): Generator<Finding> {
  for (const { event, cause, startedAt, durationMs } of match.uncaused) {
    yield [
      "blamed",
      `event ${event}: ${cause} after ${durationMs} ms from ${new Date(startedAt).toISOString()}`,
    ];
  }

  // Any other failure was followed by the success of its retry, which ends the spell.
  const exhausted = [...log.failed].flatMap(([event, { closure }]) => {
    const last = match.caused.get(event)?.at(-1);
    return closure === null && last && last.answer !== ANSWERS.gone ? last : [];
  });
  const lastSuccessAt: number[] = [];
  for (const [receipt, { endpoint, answer, at }] of arrivals.entries()) {
    if (answer === ANSWERS.healthy && match.recorded[receipt]) lastSuccessAt[endpoint] = at;
  }

  for (const { endpoint, disabledReason } of log.unhealthy) {
    if (match.firstGone.has(endpoint)) continue;
    const endedFailing = exhausted.some(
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
