import * as z from "zod";
import { LIMITS } from "../rules/limits.ts";
import {
  eventType,
  listOf,
  moduleName,
  pageQueryOf,
  rawJson,
  rawJsonOut,
  shown,
  text,
  timeOut,
} from "./fields.ts";
import type { Routes } from "./route.ts";

/** Only the size of the body bounds it, so it is not walked here. */
const jsonSchema = z
  .custom<Record<string, unknown>>(
    (value) => typeof value === "object" && value !== null && !Array.isArray(value),
    "must be a JSON Schema object",
  )
  .meta({ type: "object", "x-max-bytes": LIMITS.bodyBytes });

export const EventType = z.object({
  type: z.string(),
  module: z.string(),
  description: z.string().nullable(),
  example: rawJsonOut.nullable(),
  schema: shown(z.string(), jsonSchema, (schema) => JSON.parse(schema)).nullable(),
  enforce_schema: z.boolean(),
  created_at: timeOut,
  updated_at: timeOut,
});

export const CATALOG_ROUTES = {
  "PUT /admin/v1/event_types/{type}": {
    summary: "Describe an event type in the catalog, replacing what it said",
    permission: "operator",
    params: z.object({ type: eventType }),
    body: z.strictObject({
      module: moduleName.optional(),
      description: text(2000).nullish(),
      example: rawJson.optional(),
      schema: jsonSchema.nullish(),
      enforce_schema: z.boolean().default(false),
    }),
    rawAt: ["example"],
    status: 200,
    response: EventType,
  },
  "DELETE /admin/v1/event_types/{type}": {
    summary: "Take an event type out of the catalog",
    permission: "operator",
    status: 204,
  },
  "GET /public/v1/event_types": {
    summary: "List the catalog",
    permission: "webhooks:read",
    query: z.strictObject(pageQueryOf("pos")),
    status: 200,
    response: listOf(EventType),
  },
} as const satisfies Routes;
