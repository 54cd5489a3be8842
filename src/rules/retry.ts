import { MINUTE, milliseconds, SECOND } from "./duration.ts";
import { type Outcome, succeeded } from "./outcome.ts";
import type { Profile } from "./profiles.ts";
import { parseRetryAfter } from "./retry-after.ts";

export type Decision = { kind: "succeeded" } | { kind: "retry"; at: number } | { kind: "failed" };

const OVERLOADED = new Set<number | null>([502, 503, 504]);
const MAY_ASK_TO_WAIT = new Set([429, ...OVERLOADED]);

const HOLD_MS = { unasked: SECOND, longest: MINUTE };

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

/** How long the endpoint's other deliveries must wait after this outcome. Undefined if they need not. */
export function holdAfter(
  profile: Profile,
  { response_status_code: status, retry_after }: Outcome,
  now: number,
) {
  if (!profile.honor_retry_after || status !== 429) return undefined;
  return Math.min(parseRetryAfter(retry_after ?? "", now) ?? HOLD_MS.unasked, HOLD_MS.longest);
}

/** The receiver is likely to do better with fewer requests at once. */
export function isOverloaded({ error, response_status_code: status }: Outcome): boolean {
  return error === "timeout" || OVERLOADED.has(status);
}

/** The receiver says that the endpoint is gone for good, and the profile believes it. */
export function isGone(profile: Profile, outcome: Outcome): boolean {
  return outcome.response_status_code === 410 && profile.disable_on_410;
}
