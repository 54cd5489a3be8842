import type { DisabledReason, Health } from "./health.ts";

/** The reserved account in which the operator hears of notices as ordinary events. */
export const OPERATOR_ACCOUNT = "_relay";

export type Notice =
  | { type: "endpoint.failing"; reason: "failing" }
  | { type: "endpoint.disabled"; reason: Exclude<DisabledReason, "manual"> }
  | { type: "endpoint.access_lost"; reason: "subscriber_access_lost"; delivery_id: string; event_id: string }
  | { type: "endpoint.recovered"; reason: "succeeded" }
  | { type: "delivery.failed"; reason: "attempts_exhausted"; delivery_id: string; event_id: string };

/** A notice as a mail tells it. It has the endpoint's domain, and never its path or query. */
export interface MailedNotice {
  reason: "failing" | "gone" | "emergency_key_rotation" | "subscriber_access_lost" | "warning";
  account: string;
  endpoint_id: string;
  domain: string;
  at: number;
  failing_since: number | null;
  /** When a failure would disable the endpoint. */
  disabled_from: number | null;
}

/** What a change of health is worth telling. */
export function noticeOf(before: Health, after: Health): Notice | undefined {
  if (after.disabled_reason === "gone" || after.disabled_reason === "failing") {
    return { type: "endpoint.disabled", reason: after.disabled_reason };
  }
  if (before.warned === after.warned) return undefined;
  return after.warned
    ? { type: "endpoint.failing", reason: "failing" }
    : { type: "endpoint.recovered", reason: "succeeded" };
}

/** Which mail, if any, the account's people get. */
export function mailReason(notice: Notice): MailedNotice["reason"] | undefined {
  if (notice.type === "endpoint.failing") return "warning";
  return notice.type === "endpoint.disabled" || notice.type === "endpoint.access_lost"
    ? notice.reason
    : undefined;
}
