import { useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect } from "react";
import type { Replay } from "../../../src/client/index.ts";
import type { SkipReason } from "../../../src/rules/replays.ts";
import { useAction } from "../data/action.ts";
import { count, deliveries } from "../data/format.ts";
import { LIVE_MS } from "../data/queries.ts";
import { usePausedShare } from "../pauses/pauses.ts";
import { useSession } from "../session/session.ts";
import type { Tone } from "../ui/Badge.tsx";
import type { IconName } from "../ui/Icon.tsx";
import { Notice } from "../ui/Notice.tsx";
import { Loaded, Refused } from "../ui/States.tsx";
import { PausedReplayNotice } from "./PausedReplayNotice.tsx";

const POLL_MS = 400;

const SKIPPED_BECAUSE: Record<SkipReason, string> = {
  plan_feature_unavailable: "the plan does not include the API",
  permission_missing: "you lack access to some of the endpoint's event types",
  event_expired: "the event is past retention",
  endpoint_disabled: "the endpoint is disabled; re-enable it first",
  subscriber_access_lost: "the endpoint's subscriber no longer reads the event",
  event_cancelled: "the event was cancelled or erased",
  already_due: "the next attempt is already due, or it is waiting to be collected",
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

interface Standing {
  tone: Tone;
  icon?: IconName;
  name: string;
}

export function useStanding(replay: Replay): Standing {
  const isWaiting = replay.state === "done" && replay.results.pending > 0;
  const share = usePausedShare(isWaiting ? replay : undefined);
  if (share === "all") return { tone: "warn", icon: "pause", name: "Paused" };
  return share === "none" ? standingOf(replay) : { tone: "neutral", name: "Pending" };
}

/** Where a replay stands. Queueing is only its first half, so it has finished once every delivery has ended. */
function standingOf({ state, dry_run, queued, results }: Replay): Standing {
  if (state === "running") return { tone: "neutral", name: dry_run ? "Counting" : "Queueing" };
  if (state === "cancelled") return { tone: "neutral", name: "Cancelled" };
  if (dry_run) return { tone: "neutral", name: "Dry run finished" };
  if (queued === 0) return { tone: "neutral", name: "Nothing sent" };
  if (results.pending > 0) return { tone: "neutral", name: "Being sent" };
  if (results.failed > 0) return { tone: "bad", name: results.succeeded > 0 ? "Some failed" : "Failed" };
  return results.succeeded === queued
    ? { tone: "good", name: "Delivered" }
    : { tone: "neutral", name: "Queued" };
}

function resultsInWords({ queued, status, results: { pending, succeeded, failed } }: Replay): string {
  // Their endpoint was deleted first, or the replay is older than the counting of results.
  const unknown = queued - pending - succeeded - failed;
  const parts = [
    `${count(succeeded)} delivered`,
    `${count(failed)} failed${status.join() === "failed" ? " again" : ""}`,
    pending > 0 && `${count(pending)} still pending`,
    unknown > 0 && `${count(unknown)} with no result on record`,
  ];
  return `${parts.filter(Boolean).join(", ")}.`;
}

export function useReplay(id: string) {
  const { relay } = useSession();
  return useQuery({
    queryKey: ["replay", id],
    queryFn: () => relay.replays.get(id),
    refetchInterval: ({ state: { data } }) =>
      data?.state === "running" ? POLL_MS : Boolean(data?.results.pending) && LIVE_MS / 2,
  });
}

/** `expected` is the dry run's count, if there was one. */
export function ReplayProgress({ id, expected }: { id: string; expected?: number }) {
  const { relay, canSend } = useSession();
  const cache = useQueryClient();
  const job = useReplay(id);
  const cancel = useAction(() => relay.replays.cancel(id));
  const isDone = job.data?.state === "done";
  useEffect(() => {
    if (isDone) void cache.invalidateQueries();
  }, [isDone, cache]);

  return (
    <Loaded query={job}>
      {(replay) => (
        <>
          <Summary replay={replay} expected={expected} />
          {(replay.state === "running" || replay.results.pending > 0) && (
            <PausedReplayNotice replay={replay} />
          )}
          {replay.state === "running" && (
            <div className="row">
              <progress
                aria-label="Replay progress"
                max={expected}
                value={expected ? replay.queued : undefined}
              />
              {canSend && (
                <button type="button" className="button" onClick={cancel.run}>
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

function Summary({ replay, expected }: { replay: Replay; expected?: number }) {
  const { tone, icon, name } = useStanding(replay);
  return (
    <div role="status">
      <Notice tone={tone} icon={icon} title={name}>
        {replay.dry_run ? (
          <p>{deliveries(replayable(replay))} can be replayed.</p>
        ) : replay.state === "running" ? (
          <p>
            Queued {count(replay.queued)}
            {expected ? ` of ${count(expected)}` : ""} so far. This goes on if you leave.
          </p>
        ) : (
          <p>{deliveries(replay.queued)} queued.</p>
        )}
        {replay.queued > 0 && <p>{resultsInWords(replay)}</p>}
      </Notice>
    </div>
  );
}
