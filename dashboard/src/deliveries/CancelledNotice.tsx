import type { Delivery, Event } from "../../../src/client/index.ts";
import { AuditLink } from "../audit/AuditLink.tsx";
import { useAttempts, useIsPolled } from "../data/queries.ts";
import { Notice } from "../ui/Notice.tsx";
import { isSuccess } from "./advice.ts";

export function CancelledNotice({ delivery, event }: { delivery: Delivery; event: Event | undefined }) {
  const hasArrived = useAttempts(delivery).data?.some(isSuccess);
  const fate = useIsPolled(delivery.endpoint_id) ? "No later poll gets it" : "It is not tried again";
  // The event's own notice has said the rest.
  if (event?.cancelled_at && !hasArrived) return null;
  return (
    <Notice
      tone="neutral"
      icon="stop"
      title="This delivery was cancelled"
      actions={
        event?.cancelled_at === null && <AuditLink targetId={delivery.id}>See who cancelled it</AuditLink>
      }
    >
      {hasArrived
        ? "An attempt was already on the wire, and the receiver accepted it."
        : `${fate}, and Replay all leaves it out.`}
    </Notice>
  );
}
