// A pause holds deliveries back and loses none. It is on one endpoint, one account or the whole service, and an
// endpoint is sent nothing while any of the three is over it.

import { Refusal } from "./refusal.ts";

/** Widest first. */
export const PAUSE_SCOPES = ["service", "account", "endpoint"] as const;
export type PauseScope = (typeof PAUSE_SCOPES)[number];

export const PAUSERS = ["operator", "customer"] as const;
export type Pauser = (typeof PAUSERS)[number];

/** What a pause is on. An account has no `endpoint_id`, and the service has neither. */
export interface Pausable {
  account: string;
  endpoint_id: string;
}

export const SERVICE: Pausable = { account: "", endpoint_id: "" };

export const wholeAccount = (account: string): Pausable => ({ account, endpoint_id: "" });

export interface Pause extends Pausable {
  paused_by: Pauser;
  paused_at: number;
}

export function scopeOf({ account, endpoint_id }: Pausable): PauseScope {
  return endpoint_id ? "endpoint" : account ? "account" : "service";
}

/** Gives a function that finds which of these pauses hold something back, widest first. */
export function pausesOver(pauses: Pause[]): (subject: Pausable) => Pause[] {
  const keyOf = ({ account, endpoint_id }: Pausable) => `${account} ${endpoint_id}`;
  const byKey = new Map(pauses.map((pause) => [keyOf(pause), pause]));
  return (subject) =>
    [...new Set([SERVICE, wholeAccount(subject.account), subject].map(keyOf))].flatMap(
      (key) => byKey.get(key) ?? [],
    );
}

export function checkMayLift({ paused_by }: Pause, by: Pauser): void {
  if (by === "operator" || paused_by === "customer") return;
  const message = "The operator paused this endpoint, and only the operator can resume it. Ask them to.";
  throw new Refusal("permission_missing", message, "paused");
}

/**
 * How much of an endpoint's spell of failures a pause that ends now takes out. The time that it shared with a
 * pause that goes on is left for that one to count, so that none is counted twice.
 */
export function excusedMs(ending: Pause, remaining: Pause[], failingSince: number, now: number): number {
  const until = Math.min(now, ...remaining.map((pause) => pause.paused_at));
  return Math.max(0, until - Math.max(ending.paused_at, failingSince));
}
