import { DEFAULT_PORTS } from "../../src/sending/policy.ts";
import type { WebhookRequest } from "../../src/sending/request.ts";

export const TIMEOUT = 15_000;

export const LOOPBACK = { allowHttp: true, allowedNetworks: ["127.0.0.0/8"], allowedPorts: DEFAULT_PORTS };

export function requestFor(url: string, data = "{}", account = "acme"): WebhookRequest {
  const event = { id: "evt_1", type: "ping", created_at: 0, data };
  const webhook = {
    format: "relay",
    envelope: false,
    secrets: ["secret"],
    event,
    deliveryId: "dlv_1",
    now: 0,
  } as const;
  return { url, account, endpointId: url, heeds429: true, headers: undefined, webhook, timeoutMs: TIMEOUT };
}
