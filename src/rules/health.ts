import { milliseconds } from "./duration.ts";
import { type Outcome, succeeded } from "./outcome.ts";
import type { Profile } from "./profiles.ts";
import { isGone } from "./retry.ts";

export const DISABLED_REASONS = ["manual", "failing", "gone", "emergency_key_rotation"] as const;
export type DisabledReason = (typeof DISABLED_REASONS)[number];

export interface Health {
  failing_since: number | null;
  disabled_reason: DisabledReason | null;
}

/**
 * An endpoint's health after an attempt. It is judged here and never by a timer, so that silence
 * disables nobody. Returns `health` itself when nothing changes.
 */
export function judge(health: Health, profile: Profile, outcome: Outcome, now: number): Health {
  if (health.disabled_reason || outcome.error === "internal_error") return health;
  if (succeeded(outcome)) return health.failing_since === null ? health : { ...health, failing_since: null };

  const failing_since = health.failing_since ?? now;
  if (isGone(profile, outcome)) return { failing_since, disabled_reason: "gone" };
  if (now - failing_since >= milliseconds(profile.disable_after)) {
    return { failing_since, disabled_reason: "failing" };
  }
  return health.failing_since === null ? { ...health, failing_since } : health;
}
