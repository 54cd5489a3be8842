import type { Event } from "../../../src/client/index.ts";
import { dateTime } from "../data/format.ts";
import { Payload } from "./Payload.tsx";

export function EventPayload({ event: { data, erased_at } }: { event: Event }) {
  if (erased_at) return <p className="muted">Erased on {dateTime(erased_at)}.</p>;
  return <Payload json={data.text} label="Payload" />;
}
