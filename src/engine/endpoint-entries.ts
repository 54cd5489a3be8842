// What the audit log says of a change to an endpoint.

import { changesOf } from "../rules/audit.ts";
import type { DisabledReason } from "../rules/health.ts";
import { modulesReached } from "../rules/modules.ts";
import { showSubscriber } from "../rules/withholding.ts";
import { catalogModules } from "../store/config/catalog.ts";
import type { Endpoint } from "../store/config/endpoints.ts";
import type { Db } from "../store/db.ts";
import type { Entry } from "./audit.ts";

/** Named one by one, so that `credentials` cannot be among them. */
const FIELDS = [
  "url",
  "description",
  "external_id",
  "event_types",
  "profile",
  "signing",
  "max_concurrency",
  "ordered",
  "rate_limit",
  "filter",
  "header_names",
  "subscriber",
] as const;

type Versions = [before: Endpoint, after: Endpoint | undefined] | [before: undefined, after: Endpoint];

/** For an endpoint that was created, edited or deleted. */
export async function settingsEntry(db: Db, ...[before, after]: Versions) {
  const { id, account } = before ?? after;
  const shown = (endpoint?: Endpoint) => endpoint && { ...endpoint, subscriber: showSubscriber(endpoint) };
  const changes = changesOf(shown(before), shown(after), FIELDS);
  // Values are secret, so new values under the same names show only as a change of the names to themselves.
  if (before?.header_names.length && after && before.credentials !== after.credentials)
    changes.header_names = { from: before.header_names, to: after.header_names };

  const patterns =
    changes.url || changes.filter ? [before, after].flatMap((each) => each?.event_types ?? []) : [];
  const needsCatalog = patterns.length > 0 && !patterns.includes("*");
  const modules = modulesReached(patterns, needsCatalog ? await catalogModules(db) : new Map());
  const action = before ? (after ? "endpoint.updated" : "endpoint.deleted") : "endpoint.created";
  return { action, account, target_id: id, changes, modules } satisfies Entry;
}

/** With `to` null, the endpoint was enabled. */
export function disablingEntry(
  { id, account }: Pick<Endpoint, "id" | "account">,
  from: DisabledReason | null,
  to: DisabledReason | null,
): Entry {
  const action = to ? "endpoint.disabled" : "endpoint.enabled";
  return { action, account, target_id: id, changes: { disabled_reason: { from, to } } };
}
