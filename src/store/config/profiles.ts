import { sql } from "kysely";
import {
  BUILT_IN_PROFILES,
  lineage,
  type ProfileDefinition,
  type ProfileDefinitions,
  resolveProfile,
} from "../../rules/profiles.ts";
import { notFound, Refusal } from "../../rules/refusal.ts";
import { headerSetBy } from "../../wire/described-format.ts";
import type { Db, RowLock } from "../db.ts";
import { lockLanes, reviseLanes } from "../queue/lanes.ts";

export async function readProfiles(db: Db): Promise<ProfileDefinitions> {
  const rows = await db.sql.selectFrom("profiles").selectAll().orderBy("name").execute();
  return new Map(rows.map((row) => [row.name, row.definition]));
}

/** Profiles refer to each other, so one row stands for them all. */
async function lockProfiles(db: Db, mode: RowLock): Promise<ProfileDefinitions> {
  await db
    .lock(db.sql.selectFrom("meta").select("name").where("name", "=", "version"), "meta", mode)
    .execute();
  return readProfiles(db);
}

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
  const endpoints = db.sql.selectFrom("endpoints").select("id").where(db.oneOf("profile", affected));
  const lanes = await lockLanes(db, sql`endpoint_id in ${endpoints}`);
  const wasStandard = resolveProfile(name, before)?.format === "standard";
  if (lanes.length > 0 && wasStandard !== (resolveProfile(name, after)?.format === "standard")) {
    const message =
      "Endpoints use this profile, and the standard format takes other secrets than the rest. Make a new profile, and move them to it.";
    const signsWithKeys = await endpoints.where("signing", "=", "ed25519").limit(1).executeTakeFirst();
    if (!wasStandard || signsWithKeys) throw new Refusal("conflict", message, "format");
  }
  for (const each of affected) await checkHeadersFree(db, each, after);
  await reviseLanes(db, lanes);

  const row = { name, definition: JSON.stringify(definition) };
  await db.sql
    .insertInto("profiles")
    .values(row)
    .onConflict((conflict) => conflict.column("name").doUpdateSet(row))
    .execute();
  return after;
}

/** A header that both the format and an endpoint set would go out twice, and spoil the signature. */
async function checkHeadersFree(db: Db, profile: string, definitions: ProfileDefinitions): Promise<void> {
  const format = resolveProfile(profile, definitions)?.format;
  if (typeof format !== "object") return;
  const endpoints = db.sql
    .selectFrom("endpoints")
    .select(["id", "header_names"])
    .where("profile", "=", profile);
  for (const { id, header_names } of await endpoints.execute()) {
    const taken = headerSetBy(format, header_names);
    if (taken) {
      const message = `The endpoint ${id} has ${taken} among its own headers. Remove it there first.`;
      throw new Refusal("conflict", message, "format");
    }
  }
}

export async function deleteProfile(db: Db, name: string): Promise<void> {
  const definitions = await lockProfiles(db, "update");
  if (!definitions.has(name)) throw notFound("profile");
  const [heir] = [...definitions].find(([, definition]) => definition.extends === name) ?? [];
  if (heir)
    throw new Refusal("conflict", `The profile "${heir}" extends this one. Change or delete it first.`);
  const user = await db.sql
    .selectFrom("endpoints")
    .select("id")
    .where("profile", "=", name)
    .limit(1)
    .executeTakeFirst();
  if (user)
    throw new Refusal("conflict", `The endpoint ${user.id} uses this profile. Give it another first.`);
  await db.sql.deleteFrom("profiles").where("name", "=", name).execute();
}
