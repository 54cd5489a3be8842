import { Link } from "@tanstack/react-router";
import { count } from "../data/format.ts";
import { useStats } from "../data/queries.ts";
import { Notice } from "../ui/Notice.tsx";

/** Which delivery holds an ordered endpoint's line. `viewed` is the pending delivery whose page this is on. */
export function LineNotice({ endpointId, viewed }: { endpointId: string; viewed?: string }) {
  const stats = useStats("24h", endpointId).data;
  const head = stats?.head_delivery_id;
  if (!head) return null;
  const behind = stats.pending > 1 ? `, with ${count(stats.pending - 1)} waiting behind it` : "";

  if (head === viewed) {
    return (
      <Notice tone="neutral" title="This delivery holds the line">
        It is first in the endpoint's order{behind}. Nothing else is sent until it succeeds or finally fails.
      </Notice>
    );
  }
  return (
    <Notice tone="neutral" title={viewed ? "Waiting in line" : "Delivering in order"}>
      <p>
        <Link to="/deliveries/$id" params={{ id: head }}>
          <code>{head}</code>
        </Link>{" "}
        holds the line{behind}.
      </p>
    </Notice>
  );
}
