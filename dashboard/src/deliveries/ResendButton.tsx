import { Link } from "@tanstack/react-router";
import type { CallOptions, Delivery, Relay } from "../../../src/client/index.ts";
import { useAction } from "../data/action.ts";
import { useKnownEndpoint, useMaySend } from "../data/queries.ts";
import { lacksAccess } from "../endpoints/health.tsx";
import { useSession } from "../session/session.ts";
import { Icon } from "../ui/Icon.tsx";
import { toast, toastError } from "../ui/Toast.tsx";

interface Props {
  delivery: Delivery;
  className: string;
  onSent?: (sent: Delivery) => void;
}

export function ResendButton({ delivery, className, onSent }: Props) {
  const { relay, canWrite } = useSession();
  const endpoint = useKnownEndpoint(delivery.endpoint_id);
  const maySend = useMaySend();
  const resend = useAction((options) => resendOnce(relay, delivery, options), {
    onSuccess:
      onSent ??
      (({ id }) =>
        toast(
          <>
            Replay queued.{" "}
            <Link to="/deliveries/$id" params={{ id }}>
              View delivery
            </Link>
          </>,
        )),
    onError: toastError,
  });
  if (delivery.status === "pending" || !endpoint || !maySend(endpoint.event_types)) return null;
  if (endpoint.status === "disabled" || (lacksAccess(endpoint) && endpoint.withheld?.events === "all")) {
    if (!canWrite) return null;
    return (
      <Link to="/endpoints/$id" params={{ id: endpoint.id }} className={className}>
        {endpoint.status === "disabled" ? "Re-enable…" : "Repair…"}
      </Link>
    );
  }
  return (
    <button
      type="button"
      className={className}
      aria-disabled={resend.isPending || resend.data !== undefined}
      onClick={resend.run}
    >
      <Icon name="replay" />
      Replay
    </button>
  );
}

/** The page may be older than a replay from another tab, or by someone else. */
async function resendOnce(relay: Relay, delivery: Delivery, options: CallOptions): Promise<Delivery> {
  const { id, event_id, endpoint_id } = delivery;
  const [latest = delivery] = (await relay.deliveries.list({ event_id, endpoint_id })).data;
  if (latest.id === id || latest.status === "failed") return relay.deliveries.resend(delivery, options);
  throw new Error(
    `This was already replayed, and that ${latest.status === "pending" ? "is pending" : "succeeded"}. Nothing more was sent.`,
  );
}
