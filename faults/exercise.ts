// A run in which receivers behaved proves nothing about those that do not.

import type { Evidence, Role } from "./evidence.ts";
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
