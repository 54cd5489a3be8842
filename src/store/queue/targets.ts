import type { Standing } from "../../rules/closures.ts";
import type { Credentials } from "../../rules/credentials.ts";
import type { Health } from "../../rules/health.ts";
import { ALL_MODULES, keyModules, type Modules } from "../../rules/modules.ts";
import { BUILT_IN_PROFILES, type Profile, resolveProfile } from "../../rules/profiles.ts";
import type { Sealed } from "../../runtime/keyring.ts";
import type { Signing } from "../../wire/webhook.ts";
import { readProfiles } from "../config/profiles.ts";
import type { Db } from "../db.ts";

/** All that an attempt needs to know of its endpoint, as of one version of the lane. */
export interface Target extends Health, Standing {
  id: string;
  account: string;
  version: number;
  url: string;
  credentials: Sealed<Credentials>;
  signing: Signing;
  max_concurrency: number;
  ordered: boolean;
  turn: number;
  rate_limit: number | null;
  profile: Profile;
  lost_module: string | null;
}

export async function readTargets(db: Db, endpointIds: string[]): Promise<Map<string, Target>> {
  const targets = new Map<string, Target>();
  if (endpointIds.length === 0) return targets;
  const rows = await db.sql
    .selectFrom("endpoints")
    .innerJoin("lanes", "lanes.endpoint_id", "endpoints.id")
    .innerJoin("accounts", "accounts.id", "endpoints.account")
    .leftJoin("members", (join) =>
      join.onRef("members.account", "=", "endpoints.account").onRef("members.id", "=", "subscriber_member"),
    )
    .leftJoin("api_keys", "api_keys.id", "subscriber_key")
    .select([
      "endpoints.id",
      "endpoints.account",
      "version",
      "epoch",
      "url",
      "credentials",
      "max_concurrency",
    ])
    .select(["profile", "failing_since", "warned", "disabled_reason", "lost_module", "api_access"])
    .select(["signing", "lanes.ordered", "turn", "rate_limit"])
    .select(["subscriber_member", "subscriber_key", "modules", "scopes"])
    .where(db.oneOf("endpoints.id", endpointIds))
    .execute();
  const definitions = rows.every((row) => BUILT_IN_PROFILES.has(row.profile))
    ? new Map()
    : await readProfiles(db);
  for (const { subscriber_member, subscriber_key, scopes, ...row } of rows) {
    const profile = resolveProfile(row.profile, definitions);
    const ofMember: Modules = subscriber_member === null ? ALL_MODULES : (row.modules ?? []);
    const modules = subscriber_key === null ? ofMember : keyModules(scopes ?? [], ofMember);
    if (profile) targets.set(row.id, { ...row, profile, modules });
  }
  return targets;
}

export async function readTarget(db: Db, endpointId: string): Promise<Target | undefined> {
  return (await readTargets(db, [endpointId])).get(endpointId);
}
