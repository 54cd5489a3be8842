import { linkOptions } from "@tanstack/react-router";
import type { Finding } from "../../../src/client/index.ts";

export const KIND_NAMES: Record<Finding["kind"], string> = {
  account: "Account",
  endpoint: "Endpoint",
  event: "Event",
  rejected_event: "Rejected event",
  event_type: "Event type",
  delivery: "Delivery",
  replay: "Replay",
  api_key: "API key",
};

/** A record is opened outside any account that the operator has switched to, since it may belong to another. */
export function pageOf({ kind, id }: Pick<Finding, "kind" | "id">) {
  const record = { params: { id }, search: { account: undefined } };
  return {
    account: linkOptions({ to: "/", search: { account: id } }),
    endpoint: linkOptions({ to: "/endpoints/$id", ...record }),
    event: linkOptions({ to: "/events/$id", ...record }),
    rejected_event: undefined,
    event_type: linkOptions({ to: "/events", search: { type: id } }),
    delivery: linkOptions({ to: "/deliveries/$id", ...record }),
    replay: linkOptions({ to: "/replays/$id", ...record }),
    api_key: linkOptions({ to: "/keys", search: { account: undefined, q: id } }),
  }[kind];
}
