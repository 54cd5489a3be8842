import type { Db } from "../db.ts";

/** Each endpoint with its lane, its account's plan, and what its subscriber's member and key allow. */
export function readTargetRows(db: Db, endpointIds: string[]) {
  return db.sql
    .selectFrom("endpoints")
    .innerJoin("lanes", "lanes.endpoint_id", "endpoints.id")
    .innerJoin("accounts", "accounts.id", "endpoints.account")
    .leftJoin("members", (join) =>
      join.onRef("members.account", "=", "endpoints.account").onRef("members.id", "=", "subscriber_member"),
    )
    .leftJoin("api_keys", "api_keys.id", "subscriber_key")
    .select(["endpoints.id", "endpoints.account", "version", "epoch", "url", "credentials", "signing"])
    .select(["profile", "failing_since", "warned", "disabled_reason", "lost_module", "api_access"])
    .select(["max_concurrency", "lanes.ordered", "turn", "rate_limit"])
    .select(["subscriber_member", "subscriber_key", "modules", "scopes"])
    .where(db.oneOf("endpoints.id", endpointIds))
    .execute();
}
