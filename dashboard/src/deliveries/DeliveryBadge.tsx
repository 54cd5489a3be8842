import type { Delivery } from "../../../src/client/index.ts";
import { Badge } from "../ui/Badge.tsx";

export function DeliveryBadge({ delivery: { status, attempts } }: { delivery: Delivery }) {
  if (status === "succeeded") return <Badge tone="good">Succeeded</Badge>;
  if (status === "failed") return <Badge tone="bad">Failed</Badge>;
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
