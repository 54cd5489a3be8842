// The write-only fields of an endpoint, which let its requests in at the receiver. No message quotes a value.

import * as z from "zod";
import { AUTH_TYPES } from "../rules/credentials.ts";
import { LIMITS } from "../rules/limits.ts";
import { isBarredFromEndpoints } from "../wire/header-names.ts";
import { headerMap, text } from "./fields.ts";

/** A value that was read from a file ends in a line break, which no credential has. */
const credential = (most: number) =>
  text(
    most,
    z.string().overwrite((value) => value.replace(/(?<![\r\n])[\r\n]+$/, "")),
  ).refine((value) => !/\p{Cc}/u.test(value), "must not contain a line break or another control character");

/** A form sends a field that was left empty. */
const optional = (value: z.ZodString) => value.nullish().transform((given) => given || undefined);

const Basic = z.strictObject({
  type: z.literal("basic"),
  username: credential(1000).refine((name) => !name.includes(":"), "must not contain a colon"),
  password: credential(2000),
});

const OAuth = z.strictObject({
  type: z.literal("oauth2"),
  token_url: text(LIMITS.urlLength, z.string().trim()),
  client_id: text(1000, z.string().trim()).min(1),
  client_secret: credential(2000).min(1),
  scope: optional(text(2000, z.string().trim())),
  audience: optional(text(LIMITS.urlLength, z.string().trim())),
});

/** Room for a chain of several certificates, and too little for a system's whole bundle. */
const pem = optional(text(16_384, z.string().trim()));

export const receiverCredentials = {
  headers: headerMap(isBarredFromEndpoints)
    .nullish()
    .meta({ description: "Write-only. Replaces the whole set" }),
  auth: z
    .discriminatedUnion("type", [Basic, OAuth], {
      error: ({ code }) =>
        code === "invalid_union" ? `must be one of: ${AUTH_TYPES.join(", ")}` : undefined,
    })
    .nullish()
    .meta({ description: "Write-only" }),
  tls: z.strictObject({ ca: pem, cert: pem, key: pem }).nullish().meta({
    description: "Write-only. A private authority, a client certificate with its key, or both, in PEM",
  }),
};

const Certificate = z.object({ subject: z.string(), expires_at: z.string().meta({ format: "date-time" }) });

/** What an endpoint shows of them. */
export const shownCredentials = {
  header_names: z.array(z.string()),
  auth: z.object({ type: z.enum(AUTH_TYPES) }).nullable(),
  tls: z.object({ ca: z.array(Certificate), cert: Certificate.nullable() }).nullable(),
};
