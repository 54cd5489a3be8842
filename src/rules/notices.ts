import type { DisabledReason, Health } from "./health.ts";

/** The reserved account in which the operator hears of notices as ordinary events. */
export const OPERATOR_ACCOUNT = "_relay";

/**
 * Starts the `external_id` of an inbox: the poll endpoint that `relay listen` keeps. One that a killed run leaves
 * behind raises no notice of failing, which would alarm a customer over a developer's laptop. Anyone can choose such an
 * id, so notices about access and keys are raised as ever.
 */
export const INBOX_PREFIX = "relay-listen-";

export type Notice =
  | { type: "endpoint.failing"; reason: "failing" }
  | { type: "endpoint.disabled"; reason: Exclude<DisabledReason, "manual"> }
  | { type: "endpoint.access_lost"; reason: "subscriber_access_lost"; delivery_id: string; event_id: string }
  | { type: "endpoint.recovered"; reason: "succeeded" }
  | { type: "delivery.failed"; reason: "attempts_exhausted"; delivery_id: string; event_id: string };

/** Why an event that `relay.publish()` took could not be published. */
export const REJECTION_REASONS = ["schema_violation", "idempotency_conflict"] as const;
export type RejectionReason = (typeof REJECTION_REASONS)[number];

/** The notice of a rejection can quote a key of the event's data, so an erasure must be able to find it. */
export const rejectionTag = (eventId: string) => `rejected:${eventId}`;

/** A notice as a mail tells it. */
export type MailedNotice = EndpointMail | LeakMail;

export interface LeakMail {
  reason: "key_leaked";
  account: string;
  key_id: string;
  name: string | null;
  /** The last characters of the key's secret, as the dashboard showed them. */
  hint: string;
  at: number;
}

/** It has the endpoint's domain, and never its path or query. */
export interface EndpointMail {
  reason: "failing" | "gone" | "emergency_key_rotation" | "subscriber_access_lost" | "warning";
  account: string;
  endpoint_id: string;
  /** Null for a poll endpoint. */
  domain: string | null;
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
export function mailReason(notice: Notice): EndpointMail["reason"] | undefined {
  if (notice.type === "endpoint.failing") return "warning";
  return notice.type === "endpoint.disabled" || notice.type === "endpoint.access_lost"
    ? notice.reason
    : undefined;
}

/** That an endpoint is failing, has been disabled for that, or has recovered. */
export function isAboutFailing({ reason }: Notice): boolean {
  return reason === "failing" || reason === "succeeded";
}
