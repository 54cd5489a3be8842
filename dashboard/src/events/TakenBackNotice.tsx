import type { Event } from "../../../src/client/index.ts";
import { AuditLink } from "../audit/AuditLink.tsx";
import { Notice } from "../ui/Notice.tsx";
import { Time } from "../ui/Time.tsx";

/** Says so if the event has been cancelled or erased. */
export function TakenBackNotice({ event: { id, cancelled_at, erased_at } }: { event: Event }) {
  const at = erased_at ?? cancelled_at;
  if (!at) return null;
  const done = erased_at ? "erased" : "cancelled";
  return (
    <Notice
      tone="neutral"
      icon="stop"
      title={
        <>
          The event was {done} <Time at={at} />
        </>
      }
      actions={<AuditLink targetId={id}>See who {done} it</AuditLink>}
    >
      {erased_at
        ? "Its payload and the responses to it are gone, and it can never be sent again."
        : "It is sent again only if someone replays one of its deliveries from that delivery's page."}
    </Notice>
  );
}
