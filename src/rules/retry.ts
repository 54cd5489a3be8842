import { milliseconds } from "./duration.ts";
import { type Outcome, succeeded } from "./outcome.ts";
import type { Profile } from "./profiles.ts";
import { parseRetryAfter } from "./retry-after.ts";

export type Decision = { kind: "succeeded" } | { kind: "retry"; at: number } | { kind: "failed" };

const MAY_ASK_TO_WAIT = new Set<number | null>([429, 502, 503, 504]);

/** What becomes of a delivery after an attempt. `random` is in [0, 1). */
export function decide(
  profile: Profile,
  attemptNumber: number,
  outcome: Outcome,
  now: number,
  random: number,
): Decision {
  if (succeeded(outcome)) return { kind: "succeeded" };
  if (isGone(profile, outcome)) return { kind: "failed" };

  const wait = profile.schedule[attemptNumber - 1];
  if (wait === undefined) return { kind: "failed" };

  const [least, most] = profile.jitter;
  const jittered = Math.round(milliseconds(wait) * (1 + least + random * (most - least)));
  return { kind: "retry", at: now + Math.max(jittered, askedWait(profile, outcome, now)) };
}

function askedWait(profile: Profile, { response_status_code: status, retry_after }: Outcome, now: number) {
  if (!profile.honor_retry_after || retry_after === null || !MAY_ASK_TO_WAIT.has(status)) return 0;
  return parseRetryAfter(retry_after, now) ?? 0;
}

/** The receiver says that the endpoint is gone for good, and the profile believes it. */
export function isGone(profile: Profile, outcome: Outcome): boolean {
  return outcome.response_status_code === 410 && profile.disable_on_410;
}
