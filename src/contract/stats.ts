import * as z from "zod";
import { DISABLED_REASONS } from "../rules/health.ts";
import { text, timeOut } from "./fields.ts";
import type { Routes } from "./route.ts";

/** Of attempts, not of deliveries. */
const counts = {
  succeeded: z.int(),
  failed: z.int(),
  mean_ms: z.int().nullable(),
  max_ms: z.int().nullable(),
};

export const Stats = z.object({
  step_ms: z.int(),
  totals: z.object(counts),
  series: z
    .array(z.object({ at: timeOut, ...counts }))
    .meta({ description: "Oldest first, with every step" }),
  endpoints: z
    .array(
      z.object({
        id: z.string(),
        account: z.string(),
        url: z.string(),
        ...counts,
        failing_since: timeOut.nullable(),
        disables_at: timeOut
          .nullable()
          .meta({ description: "The first failure from this time on disables it" }),
        disabled_reason: z.enum(DISABLED_REASONS).nullable(),
      }),
    )
    .meta({
      description: "Those with attempts in the range, most failures first; across accounts, the worst 20",
    }),
  pending: z.int(),
  head_delivery_id: z
    .string()
    .nullable()
    .meta({ description: "For one ordered endpoint, the delivery that is first in line" }),
  oldest_due_at: timeOut
    .nullable()
    .meta({ description: "Null if nothing is due, or the caller lacks a module" }),
  unresolved: z.int().meta({ description: "Failed deliveries not resent since, counted up to 1,000" }),
});

export const STATS_ROUTES = {
  "GET /public/v1/stats": {
    summary: "Attempts and their latency over time, and what is pending or failed",
    permission: "webhooks:read",
    query: z.strictObject({
      range: z.enum(["1h", "24h", "7d", "30d"]).default("24h"),
      endpoint_id: text(200).min(1).optional(),
    }),
    status: 200,
    response: Stats,
  },
} as const satisfies Routes;
