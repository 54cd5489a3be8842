import type { EndpointChanges, Subscriber } from "../engine/endpoints.ts";
import { type Caller, checkMay } from "../rules/access.ts";
import { firstUnread, modulesReached } from "../rules/modules.ts";
import { kindOf } from "../rules/polling.ts";
import type { Endpoint } from "../store/config/endpoints.ts";
import type { Context } from "./handler.ts";

const NOBODY: Subscriber = { member: null, key: null };

/** The subscriber of an endpoint that this caller creates. */
export function subscriberOf({ kind, member, credential }: Caller): Subscriber {
  if (!member) return NOBODY;
  return kind === "api_key" && credential
    ? { member: member.id, key: credential.id, keyHash: credential.hash }
    : { member: member.id, key: null };
}

/** The endpoint's subscriber after an edit, or undefined if it stays. */
export async function subscriberAfter(
  { engine, caller }: Context,
  endpoint: Endpoint,
  { url, event_types, subscriber }: Pick<EndpointChanges, "url" | "event_types"> & { subscriber?: null },
): Promise<Subscriber | undefined> {
  if (subscriber === null) {
    checkMay(caller, "remove a subscriber");
    return NOBODY;
  }
  // An edit does not change who has a poll endpoint's secret, and so who gets its events.
  if (!caller.member || kindOf(endpoint) === "poll") return undefined;
  if (url === undefined && event_types === undefined) return undefined;

  const isChange =
    (url ?? endpoint.url) !== endpoint.url ||
    !sameSet(event_types ?? endpoint.event_types, endpoint.event_types);
  if (isChange) return subscriberOf(caller);
  // Saving the same values again takes an endpoint over only to repair it.
  const target = await engine.readTarget(endpoint.id);
  const needed = modulesReached(endpoint.event_types, await engine.catalogModules());
  return target && firstUnread(target.modules, needed) !== undefined ? subscriberOf(caller) : undefined;
}

function sameSet(a: string[], b: string[]): boolean {
  return a.every((item) => b.includes(item)) && b.every((item) => a.includes(item));
}
