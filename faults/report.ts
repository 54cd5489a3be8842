import type { Verdict } from "./check.ts";
import type { Cancel, Evidence } from "./evidence.ts";
import type { Load } from "./load.ts";
import type { Receivers } from "./receivers.ts";
import { RULES, type Rule } from "./rules.ts";
import type { Fault } from "./schedule.ts";

export const figure = (count: number) => count.toLocaleString("en");

export const row = (count: number, what: string) => `${figure(count).padStart(10)}  ${what}`;
export const exampleRow = (example: string) => `${" ".repeat(14)}${example}`;

export function summary(
  faults: Fault[],
  counts: Load["counts"],
  hangUps: Receivers["hangUps"],
  evidence: Evidence,
  verdict: Verdict,
): string {
  const kinds = [...new Set(faults.map((fault) => fault.kind))].sort();
  const tally = kinds.map((kind) => `${faults.filter((fault) => fault.kind === kind).length} ${kind}`);
  const internal = evidence.log.failures.filter(({ cause }) => cause === "internal_error").length;
  const failed = [...evidence.log.failed.values()];
  const closed = failed.filter(({ closure }) => closure !== null).length;
  const unqueued = evidence.publishes.deliveries.filter((count) => count === 0).length;
  const { pauses, cancels } = evidence;
  const answered = (answer: Cancel["answer"]) =>
    figure(cancels.filter((each) => each.answer === answer).length);
  return [
    row(faults.length, `faults${tally.length > 0 ? `: ${tally.join(", ")}` : ""}`),
    row(
      counts.acknowledged,
      `events acknowledged, ${figure(counts.alreadyStored)} of them stored by an earlier try`,
    ),
    row(
      counts.refused + counts.unanswered,
      `publishes tried again: ${figure(counts.refused)} refused, ${figure(counts.unanswered)} unanswered`,
    ),
    ...[...verdict.held].map(([scope, count]) =>
      row(
        pauses.filter((pause) => pause.scope === scope).length,
        `${scope} pauses, which held back ${figure(count)} deliveries`,
      ),
    ),
    row(
      cancels.length,
      `cancels: ${answered("not on the wire")} not on the wire, ${answered("on the wire")} on it, ${answered("too late")} too late`,
    ),
    ...[...verdict.cancelled].map(([route, count]) => row(count, `deliveries cancelled by ${route}`)),
    row(evidence.arrivals.length, "arrivals"),
    row(
      hangUps.idle,
      `idle connections closed by receivers, at least ${figure(hangUps.crossed)} as a request came`,
    ),
    row(verdict.excused, "duplicates of attempts that were unrecorded at a fault"),
    ...[...verdict.caused].map(([kind, count]) => row(count, `failed attempts caused by receivers: ${kind}`)),
    row(failed.length, `deliveries failed, ${figure(closed)} of them cancelled or closed unsent`),
    row(unqueued, "events that made no delivery"),
    row(internal, "attempts logged as internal_error"),
    row(evidence.lapses.length, "leases lost"),
    "",
    ...Object.entries(RULES).flatMap(([rule, what]) => {
      const { count = 0, examples = [] } = verdict.violations.get(rule as Rule) ?? {};
      return [row(count, what), ...examples.map(exampleRow)];
    }),
  ].join("\n");
}
