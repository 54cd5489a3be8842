import { z } from "zod";
import { MINUTE, milliseconds } from "../rules/duration.ts";
import { ROLES } from "../rules/profiles.ts";
import { FORMATS } from "../wire/webhook.ts";
import { chosenId, duration, listOf, pageQueryBy } from "./fields.ts";
import type { Routes } from "./route.ts";

export const profileName = chosenId;

const fraction = z.number().min(-1).max(1);

const JITTER_ERROR = "must be [least, most], such as [-0.1, 0.1]";

const fields = {
  format: z.enum(FORMATS),
  timeout: duration.refine(
    (timeout) => milliseconds(timeout) > 0 && milliseconds(timeout) <= 5 * MINUTE,
    "must be from 1ms to 5m",
  ),
  schedule: z.array(duration).max(100),
  jitter: z.tuple([fraction, fraction], JITTER_ERROR).refine(([least, most]) => least <= most, JITTER_ERROR),
  honor_retry_after: z.boolean(),
  disable_on_410: z.boolean(),
  disable_after: duration,
  notify: z.array(z.enum(ROLES)).max(ROLES.length),
};

export const ProfileDefinition = z
  .strictObject(fields)
  .partial()
  .extend({ extends: profileName.default("standard") });

export const Profile = z.object({
  name: z.string(),
  extends: z.string().nullable(),
  built_in: z.boolean(),
  ...fields,
});

export const PROFILE_ROUTES = {
  "GET /admin/v1/profiles": {
    summary: "List profiles, by name",
    permission: "operator",
    query: z.strictObject(pageQueryBy(/^[\w.:@-]+$/)),
    status: 200,
    response: listOf(Profile),
  },
  "GET /admin/v1/profiles/{name}": {
    summary: "Get a profile",
    permission: "operator",
    status: 200,
    response: Profile,
  },
  "PUT /admin/v1/profiles/{name}": {
    summary: "Define a profile by how it differs from the one it extends",
    permission: "operator",
    params: z.object({ name: profileName }),
    body: ProfileDefinition,
    status: 200,
    response: Profile,
  },
  "DELETE /admin/v1/profiles/{name}": {
    summary: "Delete a profile that is not in use",
    permission: "operator",
    status: 204,
  },
} as const satisfies Routes;
