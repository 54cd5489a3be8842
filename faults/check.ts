import { excuser } from "./duplicates.ts";
import { type Evidence, endpointOf } from "./evidence.ts";

export const RULES = {
  lost: "acknowledged and lost",
  pending: "left pending",
  miscounted: "without exactly one event and one delivery",
  misdelivered: "sent to the wrong endpoint or under the wrong id",
  misrecorded: "with no success in the log that a receiver gave",
  blamed: "blamed on an endpoint",
  duplicated: "duplicates that no fault explains",
  incident: "unexpected answers or exits",
};

export type Rule = keyof typeof RULES;

export interface Verdict {
  violations: Map<Rule, { count: number; examples: string[] }>;
  /** Arrivals beyond the recorded one that a fault explains. */
  excused: number;
}

const EXAMPLES = 5;

/** Compares what was acknowledged, what receivers saw and what the log says. */
export function check(evidence: Evidence): Verdict {
  const { acknowledged, arrivals, log } = evidence;
  const verdict: Verdict = { violations: new Map(), excused: 0 };
  function violate(rule: Rule, example: string, count = 1): void {
    const found = verdict.violations.get(rule) ?? { count: 0, examples: [] };
    found.count += count;
    if (found.examples.length < EXAMPLES) found.examples.push(example);
    verdict.violations.set(rule, found);
  }

  const isExcused = excuser(evidence);
  const arrived = new Uint8Array(acknowledged.length);
  const confirmed = new Uint8Array(acknowledged.length);
  for (const [receipt, arrival] of arrivals.entries()) {
    const { event, endpoint, node, at } = arrival;
    const described = () => `event ${event} from node ${node} at ${new Date(at).toISOString()}`;
    if (endpoint !== endpointOf(event) || arrival.fingerprint !== acknowledged[event]) {
      violate("misdelivered", described());
      continue;
    }
    arrived[event] = 1;
    if (log.receipts[event] === receipt) confirmed[event] = 1;
    else if (isExcused(arrival)) verdict.excused++;
    else if (log.receipts[event] !== -1) violate("duplicated", described());
  }

  for (const [event, id] of acknowledged.entries()) {
    if (id === 0) continue;
    if (!arrived[event]) violate("lost", `event ${event} never arrived`);
    else if (log.fingerprints[event] !== id) violate("lost", `event ${event} is not in the log`);
    else if (log.deliveries[event] === 0) violate("lost", `event ${event} has no delivery in the log`);
    else if (log.deliveries[event] !== 1)
      violate("miscounted", `event ${event} has ${log.deliveries[event]} deliveries`);
    else if (!confirmed[event]) violate("misrecorded", `event ${event}`);
  }

  for (const id of log.strays) violate("miscounted", `${id} is one event too many`);
  if (log.pending > 0) violate("pending", "in the queue", log.pending);
  for (const { cause, count } of log.failures) {
    if (cause !== "internal_error") violate("blamed", `${count} attempts ended in ${cause}`, count);
  }
  for (const id of log.unhealthy) violate("blamed", `${id} is failing or disabled`);
  for (const incident of evidence.incidents) violate("incident", incident);
  return verdict;
}
