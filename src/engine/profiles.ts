import { changesOf } from "../rules/audit.ts";
import {
  BUILT_IN_PROFILES,
  lineage,
  type ProfileDefinition,
  type ProfileDefinitions,
  resolveProfile,
} from "../rules/profiles.ts";
import { notFound, Refusal } from "../rules/refusal.ts";
import {
  endpointsUsing,
  firstEndpointUsing,
  lockLanesUsing,
  lockProfiles,
  removeProfile,
  saveProfile,
} from "../store/config/profiles.ts";
import type { Db } from "../store/db.ts";
import { endpointIds, reviseLanes } from "../store/queue/lanes.ts";
import { headerSetBy } from "../wire/described-format.ts";
import { audit, auditIfChanged } from "./audit.ts";

/** Keeps a profile from being deleted while an endpoint takes it up. */
export async function holdProfile(db: Db, name: string): Promise<void> {
  if (BUILT_IN_PROFILES.has(name) || (await lockProfiles(db, "key share")).has(name)) return;
  throw new Refusal("conflict", `The profile "${name}" has just been deleted. Choose another.`, "profile");
}

export async function putProfile(
  db: Db,
  name: string,
  definition: ProfileDefinition,
): Promise<ProfileDefinitions> {
  const before = await lockProfiles(db, "update");
  const after = new Map(before).set(name, definition);
  if (!resolveProfile(name, after)) {
    const message = `"extends" must name an existing profile that does not itself extend "${name}".`;
    throw new Refusal("invalid_request", message, "extends");
  }

  const affected = [...after.keys()].filter((each) => lineage(each, after).includes(name));
  const formats = new Map(affected.map((each) => [each, resolveProfile(each, after)?.format]));
  const lanes = await lockLanesUsing(db, affected);
  const endpoints = await endpointsUsing(db, affected);

  const wasStandard = resolveProfile(name, before)?.format === "standard";
  const changesKind = wasStandard !== (formats.get(name) === "standard");
  if (changesKind && endpoints.some(({ signing }) => !wasStandard || signing === "ed25519")) {
    const message =
      "Endpoints use this profile, and the standard format takes other secrets than the rest. Make a new profile, and move them to it.";
    throw new Refusal("conflict", message, "format");
  }
  // A header that both the format and an endpoint set would go out twice, and spoil the signature.
  for (const { id, profile, header_names } of endpoints) {
    const format = formats.get(profile);
    const taken = typeof format === "object" && headerSetBy(format, header_names);
    if (taken) {
      throw new Refusal(
        "conflict",
        `The endpoint ${id} has ${taken} among its own headers. Remove it there first.`,
        "format",
      );
    }
  }

  await reviseLanes(db, endpointIds(lanes));
  await saveProfile(db, name, definition);
  const entry = {
    action: "profile.saved",
    account: null,
    target_id: name,
    changes: profileChanges(before.get(name), definition),
  } as const;
  (before.has(name) ? auditIfChanged : audit)(db, entry);
  return after;
}

export async function deleteProfile(db: Db, name: string): Promise<void> {
  const definitions = await lockProfiles(db, "update");
  if (!definitions.has(name)) throw notFound("profile");
  const [heir] = [...definitions].find(([, definition]) => definition.extends === name) ?? [];
  if (heir)
    throw new Refusal("conflict", `The profile "${heir}" extends this one. Change or delete it first.`);
  const user = await firstEndpointUsing(db, name);
  if (user)
    throw new Refusal("conflict", `The endpoint ${user.id} uses this profile. Give it another first.`);
  await removeProfile(db, name);
  audit(db, {
    action: "profile.deleted",
    account: null,
    target_id: name,
    changes: profileChanges(definitions.get(name)),
  });
}

function profileChanges(before: ProfileDefinition | undefined, after?: ProfileDefinition) {
  return changesOf(before, after, Object.keys({ ...before, ...after }) as (keyof ProfileDefinition)[]);
}
