import type { Replay } from "../../../src/client/index.ts";
import { dateTime } from "../data/format.ts";
import { EndpointName } from "../deliveries/DeliveryTable.tsx";

/** What a replay covers, for Facts. */
export function scopeFacts({ status, endpoint_id, event_type, since, until }: Replay) {
  return {
    Status: status.join(" or "),
    Endpoint: endpoint_id ? <EndpointName id={endpoint_id} /> : "Any",
    "Event type": event_type ?? "Any",
    Since: since ? dateTime(since) : "Any time",
    Until: dateTime(until),
  };
}

/** The same in one line, without the endpoint. */
export function scopeInWords({ status, event_type, since, until }: Replay): string {
  const time = since ? `from ${dateTime(since)} to ${dateTime(until)}` : `up to ${dateTime(until)}`;
  return `All ${status.join(" or ")}${event_type ? ` of ${event_type}` : ""}, ${time}`;
}
