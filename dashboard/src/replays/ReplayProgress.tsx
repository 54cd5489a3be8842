import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect } from "react";
import type { Replay } from "../../../src/client/index.ts";
import type { SkipReason } from "../../../src/rules/replays.ts";
import { count, deliveries } from "../data/format.ts";
import { useSession } from "../session/session.ts";
import { Notice } from "../ui/Notice.tsx";
import { Loaded, Refused } from "../ui/States.tsx";

const POLL_MS = 400;

const SKIPPED_BECAUSE: Record<SkipReason, string> = {
  plan_feature_unavailable: "the plan does not include the API",
  permission_missing: "you lack access to some of the endpoint's event types",
  event_expired: "the event is past retention",
  endpoint_disabled: "the endpoint is disabled; re-enable it first",
  subscriber_access_lost: "the endpoint's subscriber no longer reads the event",
  already_due: "the next attempt is already due",
};

/** How many a dry run found that a real one would queue. */
export const replayable = ({ matched, skipped }: Replay) =>
  Object.values(skipped).reduce((rest, some) => rest - some, matched);

export function Skipped({ replay }: { replay: Replay }) {
  const reasons = Object.entries(replay.skipped) as [SkipReason, number][];
  if (reasons.length === 0) return null;
  return (
    <Notice tone="warn">
      {reasons.map(([reason, number]) => (
        <p key={reason}>
          {count(number)} skipped: {SKIPPED_BECAUSE[reason]}.
        </p>
      ))}
    </Notice>
  );
}

/** `expected` is the dry run's count, if there was one. */
export function ReplayProgress({ id, expected }: { id: string; expected?: number }) {
  const { relay, canWrite } = useSession();
  const cache = useQueryClient();
  const job = useQuery({
    queryKey: ["replay", id],
    queryFn: () => relay.replays.get(id),
    refetchInterval: ({ state }) => state.data?.state === "running" && POLL_MS,
  });
  const cancel = useMutation({ mutationFn: () => relay.replays.cancel(id) });
  const isDone = job.data?.state === "done";
  useEffect(() => {
    if (isDone) void cache.invalidateQueries();
  }, [isDone, cache]);

  return (
    <Loaded query={job}>
      {(replay) => (
        <>
          <div role="status">
            {replay.state === "running" && (
              <p>
                Queued {count(replay.queued)}
                {expected ? ` of ${count(expected)}` : ""}. This goes on if you leave.
              </p>
            )}
            {replay.state === "done" && (
              <Notice tone="good" title={replay.dry_run ? "Dry run finished" : "Replay finished"}>
                {replay.dry_run
                  ? `${deliveries(replayable(replay))} can be replayed.`
                  : `${deliveries(replay.queued)} queued.`}
              </Notice>
            )}
            {replay.state === "cancelled" && (
              <Notice tone="neutral" title="Replay cancelled">
                {deliveries(replay.queued)} already queued will still be sent.
              </Notice>
            )}
          </div>
          {replay.state === "running" && (
            <div className="row">
              <progress
                aria-label="Replay progress"
                max={expected}
                value={expected ? replay.queued : undefined}
              />
              {canWrite && (
                <button type="button" className="button" onClick={() => cancel.mutate()}>
                  Cancel replay
                </button>
              )}
            </div>
          )}
          <Skipped replay={replay} />
          <Refused error={cancel.error} />
        </>
      )}
    </Loaded>
  );
}
