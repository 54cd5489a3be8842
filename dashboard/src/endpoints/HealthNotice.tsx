import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { useState } from "react";
import type { Endpoint } from "../../../src/client/index.ts";
import { dateTime, deliveries } from "../data/format.ts";
import { CALM_MS, useStats } from "../data/queries.ts";
import { diagnose, summary } from "../deliveries/advice.ts";
import { ReplayDialog } from "../replays/ReplayDialog.tsx";
import { useSession } from "../session/session.ts";
import { Notice } from "../ui/Notice.tsx";
import { DISABLED_BECAUSE, HealthLine } from "./health.tsx";
import { RecoverDialog } from "./RecoverDialog.tsx";

/** What is wrong with an endpoint, and the way to put it right. */
export function HealthNotice({ endpoint, canManage }: { endpoint: Endpoint; canManage: boolean }) {
  // The dialogs outlast the notice, which goes as soon as the endpoint recovers.
  const [dialog, setDialog] = useState<"recover" | "replay">();
  const close = () => setDialog(undefined);
  // The longest range, because a failing endpoint may have had no attempt for days.
  const stats = useStats("30d", endpoint.id).data;
  const disablesAt = stats?.endpoints[0]?.disables_at;
  const reason = endpoint.disabled_reason;
  const opener = (which: typeof dialog, label: string) =>
    canManage && (
      <button type="button" className="button primary" onClick={() => setDialog(which)}>
        {label}
      </button>
    );

  return (
    <>
      {reason && (
        <Notice
          tone={reason === "manual" ? "neutral" : "bad"}
          title={<HealthLine endpoint={endpoint} />}
          actions={opener("recover", "Re-enable and recover")}
        >
          <p>
            {endpoint.disabled_at && `Nothing has been sent since ${dateTime(endpoint.disabled_at)}.`}{" "}
            {DISABLED_BECAUSE[reason].fix}
          </p>
          {reason === "failing" && <LastFailure id={endpoint.id} />}
        </Notice>
      )}
      {!reason && endpoint.failing_since && (
        <Notice
          tone="warn"
          title={<HealthLine endpoint={endpoint} disablesAt={disablesAt} />}
          actions={opener("replay", "Retry now")}
        >
          <LastFailure id={endpoint.id} />
        </Notice>
      )}
      {!reason && !endpoint.failing_since && stats && stats.unresolved > 0 && (
        <Notice
          tone="neutral"
          actions={
            <Link to="/failed" search={{ endpoint: endpoint.id }}>
              Review and replay
            </Link>
          }
        >
          {stats.unresolved >= 1000 && "At least "}
          {deliveries(stats.unresolved)} to this endpoint failed without a replay since.
        </Notice>
      )}
      {dialog === "recover" && <RecoverDialog endpoint={endpoint} onClose={close} />}
      {dialog === "replay" && (
        <ReplayDialog
          title="Retry now"
          scope={{ endpoint_id: endpoint.id, status: ["pending", "failed"] }}
          onClose={close}
        />
      )}
    </>
  );
}

function LastFailure({ id }: { id: string }) {
  const { relay } = useSession();
  const recent = useQuery({
    queryKey: ["recent", id],
    queryFn: async () => relay.deliveries.list({ endpoint_id: id }),
    refetchInterval: CALM_MS,
  });
  const failure = recent.data?.data.find((it) => it.error !== "endpoint_disabled" && diagnose(it));
  const found = failure && diagnose(failure);
  if (!found) return null;
  return (
    <p>
      {found.cause} (
      <Link to="/deliveries/$id" params={{ id: failure.id }}>
        {summary(failure)}
      </Link>
      ). {found.fix}
    </p>
  );
}
