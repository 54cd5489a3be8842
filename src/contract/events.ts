import { z } from "zod";
import { LIMITS, MIB } from "../rules/limits.ts";
import {
  chosenId,
  eventType,
  listOf,
  pageQueryOf,
  rawJson,
  rawJsonOut,
  text,
  timeOut,
  updatedQuery,
} from "./fields.ts";
import type { Routes } from "./route.ts";

export const idempotencyKey = text(255).min(1);

export const NewEvent = z.strictObject({
  account: chosenId,
  type: eventType,
  data: rawJson,
  idempotency_key: idempotencyKey.nullish(),
});

export const Receipt = z.object({
  id: z.string(),
  account: z.string(),
  type: z.string(),
  created_at: timeOut,
  deliveries: z.int(),
  duplicate: z.boolean(),
});

export const Event = z.object({
  id: z.string(),
  account: z.string(),
  type: z.string(),
  module: z.string(),
  data: rawJsonOut,
  created_at: timeOut,
  updated_at: timeOut,
});

export const EventQuery = z.strictObject({
  ...pageQueryOf("evt"),
  ...updatedQuery,
  type: eventType.optional(),
});

export const EVENT_ROUTES = {
  "POST /admin/v1/events": {
    summary: "Publish an event",
    permission: "publish",
    headers: ["Idempotency-Key"],
    body: NewEvent,
    rawAt: ["data"],
    maxBytes: LIMITS.dataBytes + MIB / 4,
    status: 202,
    response: Receipt,
  },
  "POST /admin/v1/events/batch": {
    summary: "Publish events, all or nothing",
    permission: "publish",
    headers: ["Idempotency-Key"],
    body: z.strictObject({ events: z.array(NewEvent).min(1).max(LIMITS.batchEvents) }),
    rawAt: ["events", "*", "data"],
    maxBytes: LIMITS.batchBytes,
    status: 202,
    response: z.object({ data: z.array(Receipt) }),
  },
  "GET /public/v1/events": {
    summary: "List events",
    permission: "webhooks:read",
    query: EventQuery,
    status: 200,
    response: listOf(Event),
  },
  "GET /public/v1/events/{id}": {
    summary: "Get an event",
    permission: "webhooks:read",
    status: 200,
    response: Event,
  },
} as const satisfies Routes;
