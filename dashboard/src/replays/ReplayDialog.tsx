import { useMutation, useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { type ReactNode, useId } from "react";
import type { Body } from "../../../src/client/index.ts";
import { RANGES, type Range } from "../data/filters.ts";
import { counted, dateTime, deliveries } from "../data/format.ts";
import { EndpointName } from "../deliveries/DeliveryTable.tsx";
import { useSession } from "../session/session.ts";
import { Dialog, DialogButton } from "../ui/Dialog.tsx";
import { Icon } from "../ui/Icon.tsx";
import { Facts } from "../ui/Page.tsx";
import { Loaded } from "../ui/States.tsx";
import { ReplayProgress, replayable, Skipped } from "./ReplayProgress.tsx";

type Scope = Omit<Body<"POST /public/v1/replays">, "dry_run">;

export function ReplayAllButton({ scope }: { scope: Scope }) {
  const { account, canWrite } = useSession();
  if (!canWrite) return null;
  const title = scope.status === "pending" ? "Retry all now" : "Replay all";
  return (
    <DialogButton
      className="button primary"
      label={
        <>
          <Icon name="replay" />
          {title}
        </>
      }
    >
      {(close) =>
        (account ?? scope.endpoint_id) ? (
          <ReplayDialog title={title} scope={scope} onClose={close} />
        ) : (
          <Dialog title={title} dismiss="Close" onClose={close}>
            <p>A replay covers one account. Switch to an account, or filter by an endpoint, first.</p>
          </Dialog>
        )
      }
    </DialogButton>
  );
}

/** Counts with a dry run, asks, and then follows the real job. */
export function ReplayDialog({
  title,
  scope,
  onClose,
  children,
}: {
  title: string;
  scope: Scope;
  /** Controls that choose the scope, in place of its description. */
  children?: ReactNode;
  onClose: () => void;
}) {
  const { relay } = useSession();
  const dryRun = useQuery({
    queryKey: ["dry-run", useId(), scope],
    queryFn: async () => relay.replays.wait((await relay.replays.create({ ...scope, dry_run: true })).id),
    staleTime: "static",
    gcTime: 0,
  });
  const start = useMutation({ mutationFn: () => relay.replays.create(scope) });
  const total = dryRun.data ? replayable(dryRun.data) : 0;
  const isMissed = scope.status === "missed";
  const amount = isMissed ? counted(total, "missed event") : deliveries(total);
  if (start.data)
    return <RunningDialog title={title} id={start.data.id} expected={total} onClose={onClose} />;

  return (
    <Dialog
      title={title}
      onClose={onClose}
      action={start}
      confirm={total > 0 ? `${isMissed ? "Send" : "Replay"} ${amount}` : undefined}
      onSubmit={() => start.mutate()}
    >
      {children}
      <Loaded query={dryRun}>
        {(trial) => (
          <>
            <p role="status">
              {total === 0 ? (
                `There is nothing to ${isMissed ? "send" : "replay"}.`
              ) : (
                <>
                  <strong>{amount}</strong> will be sent
                  {isMissed ? "." : " again, each with the same event id and body."}
                </>
              )}
            </p>
            <Skipped replay={trial} />
          </>
        )}
      </Loaded>
      {!children && (
        <Facts
          facts={{
            Status: [scope.status].flat().join(" or "),
            Endpoint: scope.endpoint_id ? <EndpointName id={scope.endpoint_id} /> : "Any",
            "Event type": scope.event_type ?? "Any",
            Since: scope.since ? momentInWords(scope.since) : "Any time",
            Until: scope.until && momentInWords(scope.until),
          }}
        />
      )}
    </Dialog>
  );
}

function momentInWords(moment: string): ReactNode {
  return RANGES[moment as Range] ?? (Number.isNaN(Date.parse(moment)) ? moment : dateTime(moment));
}

export function RunningDialog({
  title,
  id,
  expected,
  onClose,
}: {
  title: string;
  id: string;
  expected?: number;
  onClose: () => void;
}) {
  return (
    <Dialog title={title} dismiss="Close" onClose={onClose}>
      <ReplayProgress id={id} expected={expected} />
      <p className="hint">
        Replay{" "}
        <Link to="/replays/$id" params={{ id }}>
          <code>{id}</code>
        </Link>
      </p>
    </Dialog>
  );
}
