import { z } from "zod";
import { TYPE_PATTERN } from "../rules/event-types.ts";
import { DISABLED_REASONS } from "../rules/health.ts";
import { LIMITS } from "../rules/limits.ts";
import { Attempt } from "./deliveries.ts";
import { duration, listOf, pageQueryOf, text, timeOut, updatedQuery } from "./fields.ts";
import { profileName } from "./profiles.ts";
import type { Routes } from "./route.ts";

const status = z.enum(["enabled", "disabled"]);

const editable = {
  url: text(LIMITS.urlLength, z.string().trim()),
  event_types: z
    .array(z.string().regex(TYPE_PATTERN, "must be an event type, a prefix such as invoice.*, or *"))
    .min(1, 'must not be empty; ["*"] subscribes to everything')
    .max(1000),
  description: text(1000).nullish(),
  status: status.optional(),
  max_concurrency: z.number().min(1).max(1000).int().optional(),
  profile: profileName.optional(),
};

export const NewEndpoint = z.strictObject({
  ...editable,
  secret: z.string().optional(),
  external_id: text(255).min(1).nullish(),
});

export const EndpointChanges = z
  .strictObject({ ...editable, subscriber: z.null("can only be set to null") })
  .partial();

export const Endpoint = z.object({
  id: z.string(),
  account: z.string(),
  external_id: z.string().nullable(),
  url: z.string(),
  description: z.string().nullable(),
  event_types: z.array(z.string()),
  profile: z.string(),
  status,
  disabled_reason: z.enum(DISABLED_REASONS).nullable(),
  disabled_at: timeOut.nullable(),
  failing_since: timeOut.nullable(),
  subscriber: z.object({ type: z.enum(["api_key", "member"]), id: z.string() }).nullable(),
  max_concurrency: z.int(),
  created_at: timeOut,
  updated_at: timeOut,
});

const Secret = z.object({ secret: z.string() });

export const ENDPOINT_ROUTES = {
  "POST /public/v1/webhook_endpoints": {
    summary:
      "Create an endpoint; a repeated external_id answers 200 with the existing one, without its secret",
    permission: "webhooks:write",
    body: NewEndpoint,
    status: 201,
    response: Endpoint.extend({ secret: z.string().optional() }),
  },
  "GET /public/v1/webhook_endpoints": {
    summary: "List endpoints",
    permission: "webhooks:read",
    query: z.strictObject({ ...pageQueryOf("ep"), ...updatedQuery }),
    status: 200,
    response: listOf(Endpoint),
  },
  "GET /public/v1/webhook_endpoints/{id}": {
    summary: "Get an endpoint",
    permission: "endpoint:read",
    status: 200,
    response: Endpoint,
  },
  "PATCH /public/v1/webhook_endpoints/{id}": {
    summary: "Change, disable or re-enable an endpoint",
    permission: "endpoint:write",
    body: EndpointChanges,
    status: 200,
    response: Endpoint,
  },
  "DELETE /public/v1/webhook_endpoints/{id}": {
    summary: "Delete an endpoint and its deliveries",
    permission: "endpoint:write",
    status: 204,
  },
  "GET /public/v1/webhook_endpoints/{id}/secret": {
    summary: "Reveal an endpoint's signing secret",
    permission: "endpoint:write",
    status: 200,
    response: Secret,
  },
  "POST /public/v1/webhook_endpoints/{id}/secret/rotate": {
    summary: "Rotate an endpoint's signing secret",
    permission: "endpoint:write",
    body: z.strictObject({ overlap: duration.default("24h") }),
    status: 200,
    response: Secret,
  },
  "POST /public/v1/webhook_endpoints/{id}/test": {
    summary: "Send one relay.test event, and answer with the attempt",
    permission: "endpoint:write",
    needsPlan: true,
    status: 200,
    response: Attempt,
  },
} as const satisfies Routes;
