import { idsOf } from "../../runtime/collections.ts";
import { isLanePaused, pausedMs } from "../config/pauses.ts";
import type { Db } from "../db.ts";

/** Each endpoint with its account's plan, and what its subscriber's member and key allow. */
function withAccess(db: Db, endpointIds: string[]) {
  return db.sql
    .selectFrom("endpoints")
    .innerJoin("accounts", "accounts.id", "endpoints.account")
    .leftJoin("members", (join) =>
      join.onRef("members.account", "=", "endpoints.account").onRef("members.id", "=", "subscriber_member"),
    )
    .leftJoin("api_keys", "api_keys.id", "subscriber_key")
    .select(["endpoints.id", "api_access", "subscriber_member", "subscriber_key", "modules", "scopes"])
    .where(db.oneOf("endpoints.id", endpointIds));
}

export function readTargetRows(db: Db, endpointIds: string[]) {
  return withAccess(db, endpointIds)
    .innerJoin("lanes", "lanes.endpoint_id", "endpoints.id")
    .leftJoin("endpoint_options", "endpoint_options.endpoint_id", "endpoints.id")
    .select(["endpoints.account", "version", "epoch", "url", "credentials", "signing", "template"])
    .select(["profile", "failing_since", pausedMs(db), "warned", "disabled_reason", "lost_module"])
    .select(["max_concurrency", "lanes.ordered", "turn", "rate_limit", isLanePaused(db).as("paused")])
    .execute();
}

export function readAccessRows(db: Db, endpointIds: string[]) {
  return withAccess(db, endpointIds).select("event_types").execute();
}

/** Those of the endpoints from which anything could be withheld: they have a subscriber, or a plan without the API. */
export async function dependentEndpoints(db: Db, endpointIds: string[]): Promise<string[]> {
  const dependent = withAccess(db, endpointIds)
    .clearSelect()
    .select("endpoints.id")
    .where((eb) => eb("subscriber_member", "is not", null).or("api_access", "=", false));
  return idsOf(await dependent.execute());
}
