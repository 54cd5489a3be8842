import type { PROFILE_ROUTES } from "../contract/profiles.ts";
import { BUILT_IN_PROFILES, type ProfileDefinitions, resolveProfile } from "../rules/profiles.ts";
import { notFound, Refusal } from "../rules/refusal.ts";
import { pageOf } from "../store/page.ts";
import type { Handlers } from "./handler.ts";

export const profileHandlers: Handlers<typeof PROFILE_ROUTES> = {
  async "GET /admin/v1/profiles"({ engine }, { query }) {
    const definitions = await engine.readProfiles();
    const names = [...BUILT_IN_PROFILES.keys(), ...definitions.keys()].filter(
      (name) => name > (query.cursor ?? ""),
    );
    return pageOf(
      names.sort().map((name) => showProfile(name, definitions)),
      "name",
      query,
    );
  },

  async "GET /admin/v1/profiles/{name}"({ engine }, { params }) {
    return showProfile(params.name, await engine.readProfiles());
  },

  async "PUT /admin/v1/profiles/{name}"({ engine }, { params: { name }, body }) {
    refuseBuiltIn(name);
    return showProfile(name, await engine.putProfile(name, body));
  },

  async "DELETE /admin/v1/profiles/{name}"({ engine, settings }, { params: { name } }) {
    refuseBuiltIn(name);
    if (name === settings.profile) {
      throw new Refusal("conflict", "New endpoints get this profile. Change RELAY_PROFILE first.");
    }
    await engine.deleteProfile(name);
  },
};

function refuseBuiltIn(name: string): void {
  if (!BUILT_IN_PROFILES.has(name)) return;
  throw new Refusal(
    "conflict",
    `"${name}" is built in and cannot be changed. Define a profile that extends it.`,
  );
}

function showProfile(name: string, definitions: ProfileDefinitions) {
  const profile = resolveProfile(name, definitions);
  if (!profile) throw notFound("profile");
  return {
    ...profile,
    name,
    extends: definitions.get(name)?.extends ?? null,
    built_in: !definitions.has(name),
  };
}
