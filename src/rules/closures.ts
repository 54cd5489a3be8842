import { type Modules, reads } from "./modules.ts";

/** Why a delivery can be closed unsent, each with its `error_detail`. */
export const CLOSURES = {
  endpoint_disabled: "The endpoint was disabled before this could be sent. Re-enable it, then resend.",
  subscriber_access_lost:
    "The key or member that subscribed the endpoint no longer reads this event's module. Give the access back, or have someone who has it edit the endpoint (if it is polled, rotate its secret); then resend.",
  plan_without_api: "The account's plan does not include the API. Upgrade the plan, then resend.",
  cancelled:
    "This was cancelled, and no replay sends it. A resend by its id does, unless its event has been erased.",
} as const;

export type Closure = keyof typeof CLOSURES;

export interface Standing {
  /** Disabling raises it, so what was queued before stays closed after re-enabling. */
  epoch: number;
  api_access: boolean;
  /** What the subscriber reads: everything if there is none, and nothing if it is gone. */
  modules: Modules;
}

export function closureFor(
  endpoint: Standing,
  delivery: { epoch: number; module: string },
): Closure | undefined {
  if (delivery.epoch < endpoint.epoch) return "endpoint_disabled";
  if (!endpoint.api_access) return "plan_without_api";
  return reads(endpoint.modules, delivery.module) ? undefined : "subscriber_access_lost";
}
