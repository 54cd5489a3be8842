/** In the order that a replay works through them. */
export const REPLAY_STATUSES = ["pending", "failed", "succeeded", "missed"] as const;
export type ReplayStatus = (typeof REPLAY_STATUSES)[number];

export const REPLAY_STATES = ["running", "done", "cancelled"] as const;
export type ReplayState = (typeof REPLAY_STATES)[number];

/** Why a replay leaves a delivery alone. All but the last two are a resend's refusals, in their order. */
export const SKIP_REASONS = [
  "plan_feature_unavailable",
  "permission_missing",
  "event_expired",
  "endpoint_disabled",
  "subscriber_access_lost",
  "event_cancelled",
  "already_due",
] as const;
export type SkipReason = (typeof SKIP_REASONS)[number];
