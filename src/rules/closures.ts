/** Why a delivery can be closed unsent, each with its `error_detail`. */
export const CLOSURES = {
  endpoint_disabled: "The endpoint was disabled before this could be sent. Re-enable it, then resend.",
} as const;

export type Closure = keyof typeof CLOSURES;

/** Disabling raises the endpoint's epoch, so what was queued before stays closed after re-enabling. */
export function closureFor(endpoint: { epoch: number }, delivery: { epoch: number }): Closure | undefined {
  return delivery.epoch < endpoint.epoch ? "endpoint_disabled" : undefined;
}
