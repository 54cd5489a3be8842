import type { Delivery, Event } from "../../../src/client/index.ts";
import { AuditLink } from "../audit/AuditLink.tsx";
import { Notice } from "../ui/Notice.tsx";
import { isSuccess } from "./advice.ts";

export function CancelledNotice({ delivery, event }: { delivery: Delivery; event: Event | undefined }) {
  const isAlone = event !== undefined && event.cancelled_at === null;
  return (
    <Notice
      tone="neutral"
      icon="stop"
      title="This delivery was cancelled"
      actions={isAlone && <AuditLink targetId={delivery.id}>See who cancelled it</AuditLink>}
    >
      {isSuccess(delivery)
        ? "An attempt was already on the wire, and your server accepted it."
        : "It is not tried again, and Replay all leaves it out."}
    </Notice>
  );
}
