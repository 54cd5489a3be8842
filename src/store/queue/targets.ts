import type { Credentials } from "../../rules/credentials.ts";
import type { Health } from "../../rules/health.ts";
import { BUILT_IN_PROFILES, type Profile, resolveProfile } from "../../rules/profiles.ts";
import type { Sealed } from "../../runtime/keyring.ts";
import { readProfiles } from "../config/profiles.ts";
import type { Db } from "../db.ts";

/** All that an attempt needs to know of its endpoint, as of one version of the lane. */
export interface Target extends Health {
  id: string;
  account: string;
  version: number;
  epoch: number;
  url: string;
  credentials: Sealed<Credentials>;
  max_concurrency: number;
  profile: Profile;
}

export async function readTargets(db: Db, endpointIds: string[]): Promise<Map<string, Target>> {
  const targets = new Map<string, Target>();
  if (endpointIds.length === 0) return targets;
  const rows = await db.sql
    .selectFrom("endpoints")
    .innerJoin("lanes", "lanes.endpoint_id", "endpoints.id")
    .select([
      "id",
      "endpoints.account",
      "version",
      "epoch",
      "url",
      "credentials",
      "max_concurrency",
      "profile",
    ])
    .select(["failing_since", "disabled_reason"])
    .where(db.oneOf("id", endpointIds))
    .execute();
  const definitions = rows.every((row) => BUILT_IN_PROFILES.has(row.profile))
    ? new Map()
    : await readProfiles(db);
  for (const row of rows) {
    const profile = resolveProfile(row.profile, definitions);
    if (profile) targets.set(row.id, { ...row, profile });
  }
  return targets;
}
