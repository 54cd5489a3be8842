// A run in which receivers behaved proves nothing about those that do not. Nor does a pause or a cancel
// prove anything if it found nothing to stop.

import {
  CANCEL_ROUTES,
  type CancelRoute,
  cancelsInTime,
  type Evidence,
  eventsOf,
  type Role,
  SCOPES,
  type Scope,
} from "./evidence.ts";
import type { Match } from "./match.ts";

const nameOf = ({ kind, ordered }: Role) => (ordered ? `${kind} and ordered` : kind);

/** By each kind of receiver that should misbehave, the failed attempts that it caused and Relay recorded. */
export function exercised({ roles }: Evidence, { caused }: Match): Map<string, number> {
  const names = roles.filter(({ kind }) => kind !== "healthy").map(nameOf);
  const counts = new Map(names.sort().map((name) => [name, 0]));
  for (const { endpoint } of [...caused.values()].flat()) {
    const role = roles[endpoint];
    if (role) counts.set(nameOf(role), (counts.get(nameOf(role)) ?? 0) + 1);
  }
  return counts;
}

/** By scope, the deliveries that were published under a pause and first arrived after it. */
export function heldBack({ pauses, publishes, arrivals }: Evidence): Map<Scope, number> {
  const firstAt = new Float64Array(publishes.sentAt.length);
  for (const [, { event, at }] of arrivals.entries()) firstAt[event] ||= at;
  const counts = new Map(SCOPES.map((scope) => [scope, 0]));
  for (const { scope, endpoints, from, to } of pauses) {
    const held = endpoints
      .flatMap((endpoint) => eventsOf(endpoint, publishes))
      .filter(
        (event) => (publishes.sentAt[event] ?? 0) >= from && (publishes.acknowledgedAt[event] ?? 0) < to,
      )
      .filter((event) => (firstAt[event] ?? 0) >= to);
    counts.set(scope, (counts.get(scope) ?? 0) + held.length);
  }
  return counts;
}

/** By route, the cancels that met a pending delivery. */
export function cancelled(evidence: Evidence): Map<CancelRoute, number> {
  const inTime = [...cancelsInTime(evidence).values()];
  return new Map(CANCEL_ROUTES.map((route) => [route, inTime.filter((each) => each.route === route).length]));
}
