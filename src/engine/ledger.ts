import { type Closure, closureFor } from "../rules/closures.ts";
import { afterFailure, afterSuccess, type Health, judge } from "../rules/health.ts";
import { noticeOf } from "../rules/notices.ts";
import { type Attempt, succeeded } from "../rules/outcome.ts";
import { type Decision, decide, isGone } from "../rules/retry.ts";
import type { AttemptRow, DeliveryRow, QueueRow, Tally } from "../store/tables.ts";
import type { RaisedNotice } from "./notices.ts";
import type { Target } from "./read-lanes.ts";

type Logged = Pick<QueueRow, "id" | "attempts" | "account" | "endpoint_id" | "module">;

/** The rows that a group of reports comes to. */
export class Ledger {
  readonly pending = new Map<string, QueueRow>();
  readonly finished: DeliveryRow[] = [];
  readonly attempts: AttemptRow[] = [];
  readonly tallies: Tally[] = [];
  readonly notices: RaisedNotice[] = [];
  /** The endpoints whose health has changed, as they are now. */
  readonly changed = new Map<string, Target>();
  readonly #targets: Map<string, Target>;

  /** A target may be left out if all its reports are successes that change nothing. */
  constructor(targets: Map<string, Target>) {
    this.#targets = targets;
  }

  /** Access may have come back since the node decided to close. The delivery then stays in the queue. */
  close(row: QueueRow, reported: Closure, now: number): void {
    const target = this.#target(row);
    const closure = target && reported !== "cancelled" ? closureFor(target, row) : reported;
    if (!closure) {
      this.pending.set(row.id, row);
      return;
    }
    this.#finish(row, "failed", closure, now);
    if (closure === "subscriber_access_lost" && target?.lost_module === null && !target.disabled_reason) {
      this.changed.set(target.id, { ...target, lost_module: row.module });
      this.notices.push({
        target,
        notice: { type: "endpoint.access_lost", reason: closure, ...subjectOf(row) },
      });
    }
  }

  record(before: QueueRow, attempt: Attempt): void {
    const row = { ...before, attempts: before.attempts + 1 };
    const { ended_at } = attempt;
    this.#log(row, attempt);

    const target = this.#target(row);
    const decision: Decision = target
      ? this.#decide(target, row, attempt)
      : { kind: succeeded(attempt.outcome) ? "succeeded" : "failed" };
    if (decision.kind === "retry") {
      // In an ordered lane a retry stays first, also among rows that share its turn from before the lane was ordered.
      const turn = target && !target.ordered ? target.turn : row.turn - 1;
      this.pending.set(row.id, { ...row, turn, due_at: decision.at, updated_at: ended_at });
    } else {
      this.#finish(row, decision.kind, null, ended_at);
    }
  }

  /** A poll has acknowledged the delivery. No attempt was made, but stats count it as one that took no time. */
  acknowledge(row: QueueRow, now: number): void {
    this.#finish(row, "succeeded", null, now);
    this.tallies.push([row.account, row.endpoint_id, row.module, now, true, 0]);
    this.noteCollected(row.endpoint_id);
  }

  /** A poll endpoint has acknowledged something, or has nothing waiting, which counts like a success. */
  noteCollected(endpoint_id: string): void {
    const target = this.#target({ endpoint_id });
    if (target) this.#setHealth(target, afterSuccess(target));
  }

  /** Nobody collects a poll endpoint's deliveries, which counts like a failed attempt unless they are paused. */
  noteUncollected(endpoint_id: string, now: number): void {
    const target = this.#target({ endpoint_id });
    if (target && !target.paused) this.#setHealth(target, afterFailure(target, target.profile, now));
  }

  /** An attempt that was on the wire when its delivery was cancelled is logged, and decides nothing. */
  recordLate(before: Logged & { erased_at: number | null }, attempt: Attempt): void {
    const withoutBody = { ...attempt.outcome, response_body: null, response_truncated: false };
    const outcome = before.erased_at === null ? attempt.outcome : withoutBody;
    this.#log({ ...before, attempts: before.attempts + 1 }, { ...attempt, outcome });
  }

  /** A failure that was on the wire when its endpoint was disabled, here or earlier, gets no retry. */
  closeRetriesOfDisabled(now: number): void {
    for (const row of this.pending.values()) {
      const target = this.#target(row);
      if (!target || isCurrent(target, row)) continue;
      this.pending.delete(row.id);
      this.#finish(row, "failed", "endpoint_disabled", now);
    }
  }

  /** Each field is named, so that no response header that an outcome carries can reach the log. */
  #log(delivery: Logged, { url, started_at, outcome }: Attempt): void {
    const { id, attempts, account, endpoint_id, module } = delivery;
    this.attempts.push({
      delivery_id: id,
      number: attempts,
      started_at,
      url,
      response_status_code: outcome.response_status_code,
      response_body: outcome.response_body,
      response_truncated: outcome.response_truncated,
      error: outcome.error,
      error_detail: outcome.error_detail,
      duration_ms: outcome.duration_ms,
      ...outcome.timings,
    });
    this.tallies.push([account, endpoint_id, module, started_at, succeeded(outcome), outcome.duration_ms]);
  }

  #decide(target: Target, row: QueueRow, attempt: Attempt): Decision {
    const { url, outcome, ended_at } = attempt;
    // An answer from an earlier URL, or from before a disabling, says nothing of the endpoint as it is now.
    if (url === target.url && isCurrent(target, row))
      this.#setHealth(target, judge(target, target.profile, outcome, ended_at));

    const profile = url === target.url ? target.profile : { ...target.profile, disable_on_410: false };
    const decision = decide(profile, row.attempts, outcome, ended_at, Math.random());
    if (decision.kind === "failed" && !isGone(profile, outcome)) {
      this.notices.push({
        target,
        notice: { type: "delivery.failed", reason: "attempts_exhausted", ...subjectOf(row) },
      });
    }
    return decision;
  }

  #setHealth(before: Target, health: Health): void {
    if (health === before) return;
    const target = { ...before, ...health };
    this.changed.set(target.id, target);
    const notice = noticeOf(before, target);
    if (notice) this.notices.push({ target, notice });
  }

  #target(row: Pick<QueueRow, "endpoint_id">): Target | undefined {
    return this.changed.get(row.endpoint_id) ?? this.#targets.get(row.endpoint_id);
  }

  #finish(row: QueueRow, status: DeliveryRow["status"], closure: Closure | null, now: number): void {
    this.finished.push(finishedRow(row, status, closure, now));
  }
}

export function finishedRow(
  row: QueueRow,
  status: DeliveryRow["status"],
  closure: Closure | null,
  now: number,
): DeliveryRow {
  const { epoch: _epoch, turn: _turn, due_at: _due, ...delivery } = row;
  // Marked as dealt with from the start, a cancelled one is in no index that the Failed view or a replay reads.
  return { status, closure, resent: closure === "cancelled", ...delivery, updated_at: now };
}

/** The endpoint has not been disabled since the delivery was queued. */
function isCurrent(target: Target, row: QueueRow): boolean {
  return row.epoch === target.epoch && !target.disabled_reason;
}

function subjectOf(row: QueueRow) {
  return { delivery_id: row.id, event_id: row.event_id };
}
