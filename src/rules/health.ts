import { milliseconds } from "./duration.ts";
import { type Outcome, succeeded } from "./outcome.ts";
import type { Profile } from "./profiles.ts";
import { isGone } from "./retry.ts";

export const DISABLED_REASONS = ["manual", "failing", "gone", "emergency_key_rotation"] as const;
export type DisabledReason = (typeof DISABLED_REASONS)[number];

export interface Health {
  failing_since: number | null;
  /** How much of the time since then it spent under pauses that have ended. */
  paused_ms: number;
  /** This spell of failures has had its warning. */
  warned: boolean;
  disabled_reason: DisabledReason | null;
}

/** As an endpoint's own row has it. */
export const NOT_FAILING = { failing_since: null, warned: false, disabled_reason: null };

export const HEALTHY: Health = { ...NOT_FAILING, paused_ms: 0 };

/**
 * An endpoint's health after an attempt. It is judged here and never by a timer, so that silence
 * disables nobody. Returns `health` itself when nothing changes.
 */
export function judge(health: Health, profile: Profile, outcome: Outcome, now: number): Health {
  if (outcome.error === "internal_error") return health;
  return succeeded(outcome)
    ? afterSuccess(health)
    : afterFailure(health, profile, now, isGone(profile, outcome));
}

export function afterSuccess(health: Health): Health {
  return health.disabled_reason || health.failing_since === null ? health : HEALTHY;
}

export function afterFailure(health: Health, profile: Profile, now: number, saidGone = false): Health {
  if (health.disabled_reason) return health;
  const failing = { ...health, failing_since: health.failing_since ?? now };
  const failedFor = now - failing.failing_since - health.paused_ms;
  const limit = milliseconds(profile.disable_after);
  if (saidGone) return { ...failing, disabled_reason: "gone" };
  if (failedFor >= limit) return { ...failing, disabled_reason: "failing" };
  if (failedFor >= limit / 3 && !health.warned) return { ...failing, warned: true };
  return health.failing_since === null ? failing : health;
}

/** The time from which a failure disables the endpoint, if it is failing. */
export function disablesAt(
  { failing_since, paused_ms }: Pick<Health, "failing_since" | "paused_ms">,
  profile: Profile,
): number | null {
  return failing_since === null ? null : failing_since + paused_ms + milliseconds(profile.disable_after);
}

/** The same as the API shows it: no countdown runs for an endpoint that is disabled or under a pause. */
export function shownDisablesAt(
  health: Omit<Health, "warned">,
  profile: Profile | undefined,
  pauses: readonly unknown[],
): number | null {
  return profile && !health.disabled_reason && pauses.length === 0 ? disablesAt(health, profile) : null;
}
