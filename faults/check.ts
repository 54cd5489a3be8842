import { checkCancels } from "./cancels.ts";
import { excuser } from "./duplicates.ts";
import { checkEndings } from "./endings.ts";
import { type CancelRoute, type Evidence, endpointOf, type Scope } from "./evidence.ts";
import { cancelled, exercised, heldBack } from "./exercise.ts";
import { checkGone } from "./gone.ts";
import { checkHealth } from "./health.ts";
import { match } from "./match.ts";
import { checkOrder } from "./order.ts";
import { checkPauses } from "./pauses.ts";
import type { Finding, Rule } from "./rules.ts";

export interface Verdict {
  violations: Map<Rule, { count: number; examples: string[] }>;
  /** Arrivals beyond the recorded ones that a fault explains. */
  excused: number;
  /** Recorded failures, by the kind of receiver that caused them. */
  caused: Map<string, number>;
  /** Deliveries that waited for the end of a pause. */
  held: Map<Scope, number>;
  /** Cancels that met a pending delivery. */
  cancelled: Map<CancelRoute, number>;
}

const EXAMPLES = 5;

/** Compares what was acknowledged, what receivers saw and what the log says. */
export function check(evidence: Evidence): Verdict {
  const { publishes, arrivals, log } = evidence;
  const matched = match(evidence);
  const verdict: Verdict = {
    violations: new Map(),
    excused: 0,
    caused: exercised(evidence, matched),
    held: heldBack(evidence),
    cancelled: cancelled(evidence),
  };
  function violate(...[rule, example, count = 1]: Finding): void {
    const found = verdict.violations.get(rule) ?? { count: 0, examples: [] };
    found.count += count;
    if (found.examples.length < EXAMPLES) found.examples.push(example);
    verdict.violations.set(rule, found);
  }

  const isExcused = excuser(evidence, matched.recorded);
  const arrived = new Uint8Array(publishes.fingerprints.length);
  for (const [receipt, arrival] of arrivals.entries()) {
    const { event, endpoint, node, at } = arrival;
    const described = () => `event ${event} from node ${node} at ${new Date(at).toISOString()}`;
    if (endpoint !== endpointOf(event) || arrival.fingerprint !== publishes.fingerprints[event]) {
      violate("misdelivered", described());
      continue;
    }
    arrived[event] = 1;
    if (matched.recorded[receipt]) continue;
    if (isExcused(arrival)) verdict.excused++;
    // An event whose delivery has no ending is reported for that.
    else if (log.receipts[event] !== -1 || log.failed.has(event)) violate("duplicated", described());
  }

  for (const findings of [
    checkEndings(evidence, matched, arrived),
    checkHealth(evidence, matched),
    checkGone(evidence, matched),
    checkPauses(evidence),
    checkCancels(evidence, matched),
    checkOrder(evidence, matched),
  ]) {
    for (const finding of findings) violate(...finding);
  }

  for (const id of log.strays) violate("miscounted", `${id} is one event too many`);
  if (log.pending > 0) violate("pending", "in the queue", log.pending);
  for (const [kind, count] of verdict.caused) if (count === 0) violate("unexercised", kind);
  for (const [scope, count] of verdict.held) if (count === 0) violate("unexercised", `${scope} pauses`);
  if (!evidence.cancels.some(({ answer }) => answer === "not on the wire"))
    violate("unexercised", "cancels that were not on the wire");
  for (const [route, count] of verdict.cancelled)
    if (count === 0) violate("unexercised", `cancels by ${route}`);
  for (const incident of evidence.incidents) violate("incident", incident);
  return verdict;
}
