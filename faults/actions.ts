// Decides what the operator pauses and cancels, and when.

import { SECOND } from "../src/rules/duration.ts";
import { isSlow } from "./cast.ts";
import { CANCEL_ROUTES, type CancelRoute, ENDPOINTS, type Role, type Scope } from "./evidence.ts";
import { seeded } from "./schedule.ts";

export interface PauseAction {
  scope: Scope;
  /** The pause is over this endpoint: its own, its account's or the service's. */
  endpoint: number;
  holdMs: number;
}

export interface CancelAction {
  route: CancelRoute;
  endpoint: number;
  /** Which of the endpoint's pending deliveries it takes. */
  which: "oldest" | "newest";
}

/** It begins once this share of the events is out. */
export type Action = (PauseAction | CancelAction) & { share: number };

/** Each fault begins a round of actions. A run with fewer faults still has this many. */
const FEWEST_ROUNDS = 5;

/**
 * A fault under the service's pause finds no attempt to interrupt. So only the last round pauses the service,
 * and those that are a multiple of this before it.
 */
const SERVICE_EVERY = 12;

export function planActions({ seed, faults }: { seed: number; faults: number }, roles: Role[]): Action[] {
  const random = seeded(`actions ${seed}`);
  const pick = <T>(items: readonly T[]) => items[Math.floor(random() * items.length)] as T;
  const all = [...roles.keys()];
  const ordered = all.filter((endpoint) => roles[endpoint]?.ordered);
  const misbehaving = all.filter((endpoint) => roles[endpoint]?.kind !== "healthy");
  const slow = all.filter(isSlow);

  const rounds = Math.max(faults + 1, FEWEST_ROUNDS);
  const actions: Action[] = [];
  for (let round = 0; round < rounds; round++) {
    const between = (from: number, to: number) => (round + from + (to - from) * random()) / rounds;
    const pause = (scope: Scope, endpoint: number) =>
      actions.push({ scope, endpoint, holdMs: (1 + 7 * random()) * SECOND, share: between(0, 0.3) });
    const cancel = (which: CancelAction["which"], endpoint: number, from = 0) =>
      actions.push({ route: pick(CANCEL_ROUTES), endpoint, which, share: between(from, 1) });

    if ((rounds - 1 - round) % SERVICE_EVERY === 0) pause("service", 0);
    const paused = pick(pick([ordered, misbehaving, slow]));
    pause(round % 2 === 0 ? "endpoint" : "account", paused);
    for (const which of ["oldest", "newest"] as const) {
      cancel(which, paused, 0.5);
      cancel("oldest", pick(ordered));
      cancel("oldest", pick(misbehaving));
      // At a slow receiver it is likely to be on the wire.
      cancel("newest", pick(slow));
    }
  }
  return actions.sort((a, b) => a.share - b.share);
}

/**
 * What is paused before the first fault, and what is cancelled under those pauses. Faults could otherwise
 * leave every action of a short run without effect. Slow receivers are healthy, so each takes its events.
 */
export const OPENING = {
  events: ENDPOINTS,
  pauses: [
    { scope: "service", endpoint: 0, holdMs: 0 },
    { scope: "account", endpoint: 10, holdMs: 2 * SECOND },
    { scope: "endpoint", endpoint: 20, holdMs: 3 * SECOND },
  ] satisfies PauseAction[],
  cancels: [
    { route: "delivery", endpoint: 30, which: "oldest" },
    { route: "event", endpoint: 40, which: "oldest" },
  ] satisfies CancelAction[],
};
