import type { Delivery } from "../../../src/client/index.ts";
import { useIsPaused } from "../pauses/pauses.ts";
import { Badge } from "../ui/Badge.tsx";
import { isCancelled } from "./advice.ts";

export function DeliveryBadge({ delivery }: { delivery: Delivery }) {
  if (isCancelled(delivery))
    return (
      <Badge tone="neutral" icon="stop">
        Cancelled
      </Badge>
    );
  if (delivery.status === "succeeded") return <Badge tone="good">Succeeded</Badge>;
  if (delivery.status === "failed") return <Badge tone="bad">Failed</Badge>;
  return <PendingBadge delivery={delivery} />;
}

function PendingBadge({ delivery: { endpoint_id, attempts } }: { delivery: Delivery }) {
  const isPaused = useIsPaused(endpoint_id);
  if (isPaused)
    return (
      <Badge tone="warn" icon="pause">
        Paused
      </Badge>
    );
  return attempts > 0 ? (
    <Badge tone="warn" icon="clock">
      Retrying
    </Badge>
  ) : (
    <Badge tone="neutral" icon="clock">
      Pending
    </Badge>
  );
}
