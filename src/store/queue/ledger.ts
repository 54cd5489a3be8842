import type { Closure } from "../../rules/closures.ts";
import { type Health, judge } from "../../rules/health.ts";
import type { Attempt } from "../../rules/outcome.ts";
import { type Decision, decide } from "../../rules/retry.ts";
import type { AttemptRow, DeliveryRow, QueueRow } from "../tables.ts";
import type { Target } from "./targets.ts";

/** The rows that a group of reports comes to. */
export class Ledger {
  readonly pending = new Map<string, QueueRow>();
  readonly finished: DeliveryRow[] = [];
  readonly attempts: AttemptRow[] = [];
  readonly health = new Map<Target, Health>();
  readonly #targets: Map<string, Target>;

  constructor(targets: Map<string, Target>) {
    this.#targets = targets;
  }

  close(row: QueueRow, closure: Closure, now: number): void {
    this.#finish(row, "failed", closure, now);
  }

  record(before: QueueRow, attempt: Attempt): void {
    const row = { ...before, attempts: before.attempts + 1 };
    const { url, started_at, ended_at } = attempt;
    const { timings, retry_after: _, ...outcome } = attempt.outcome;
    this.attempts.push({
      delivery_id: row.id,
      number: row.attempts,
      started_at,
      url,
      ...outcome,
      ...timings,
    });

    const target = this.#targets.get(row.endpoint_id);
    const decision: Decision = target ? this.#judge(target, row, attempt) : { kind: "succeeded" };
    if (decision.kind === "retry")
      this.pending.set(row.id, { ...row, due_at: decision.at, updated_at: ended_at });
    else this.#finish(row, decision.kind, null, ended_at);
  }

  /** A failure that was on the wire when its endpoint was disabled, here or earlier, gets no retry. */
  closeRetriesOfDisabled(now: number): void {
    for (const row of this.pending.values()) {
      const target = this.#targets.get(row.endpoint_id);
      if (!target || (row.epoch === target.epoch && !this.health.get(target)?.disabled_reason)) continue;
      this.pending.delete(row.id);
      this.close(row, "endpoint_disabled", now);
    }
  }

  #judge(target: Target, row: QueueRow, { url, outcome, ended_at }: Attempt): Decision {
    // An answer from an earlier URL, or from before a disabling, says nothing of the endpoint as it is now.
    if (url === target.url && row.epoch === target.epoch) {
      const health = judge(this.health.get(target) ?? target, target.profile, outcome, ended_at);
      if (health !== target) this.health.set(target, health);
    }
    const profile = url === target.url ? target.profile : { ...target.profile, disable_on_410: false };
    return decide(profile, row.attempts, outcome, ended_at, Math.random());
  }

  #finish(row: QueueRow, status: DeliveryRow["status"], closure: Closure | null, now: number): void {
    const { epoch: _epoch, due_at: _due, ...delivery } = row;
    this.finished.push({ ...delivery, status, closure, resent: false, updated_at: now });
  }
}
