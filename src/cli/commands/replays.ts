import { constants } from "node:os";
import type { Relay, Replay } from "../../client/index.ts";
import { noun, verb } from "../command.ts";
import { outlastOutages } from "../outages.ts";
import { counted, listVerb, note, report } from "../output.ts";
import { clearProgress, showProgress } from "../progress.ts";
import { ago } from "../table.ts";

const SKIP_REASONS: Record<keyof Replay["skipped"], string> = {
  plan_feature_unavailable: "the account's plan has no API",
  permission_missing: "this key may not read all that the endpoint subscribes to",
  event_expired: "the event is past retention",
  endpoint_disabled: "the endpoint is disabled (see relay endpoints enable)",
  subscriber_access_lost: "the endpoint's subscriber no longer reads the event's module",
  event_cancelled: "the event has been cancelled or erased",
  already_due: "the next attempt is already due",
};

export const replays = noun("replays", "list, follow or stop bulk replays", [
  listVerb<Replay, { dry_run?: boolean }>({
    summary: "list replays, newest first",
    examples: ["relay replays list --account acme"],
    flags: { dry_run: ["--dry-run", "list dry runs instead"] },
    fetch: ({ relay }, query) => relay.replays.list({ dry_run: false, ...query }),
    columns: [
      ["id", (replay) => replay.id],
      ["state", (replay) => replay.state],
      ["of", (replay) => replay.status],
      ["queued", (replay) => replay.queued],
      ["succeeded", (replay) => replay.results.succeeded],
      ["failed", (replay) => replay.results.failed],
      ["started", (replay) => ago(replay.created_at), "spare"],
      ["account", (replay) => replay.account, "spare"],
      ["endpoint", (replay) => replay.endpoint_id, "spare"],
      ["type", (replay) => replay.event_type, "spare"],
      ["since", (replay) => replay.since, "spare"],
    ],
  }),
  verb<{ follow?: boolean }>({
    usage: "show <id>",
    summary: "show how far a replay has come",
    examples: ["relay replays show rpl_3Fq9 --follow"],
    flags: { follow: ["-f, --follow", "wait for it to end"] },
    async run(call) {
      const found = await call.relay.replays.get(call.id);
      const replay = call.values.follow ? await follow(call.relay, found) : found;
      const results = Object.entries(replay.results).map(
        ([status, number]) => `${number.toLocaleString("en")} ${status}`,
      );
      report(
        call,
        replay,
        ...summaryOf(replay),
        ...(replay.queued > 0 ? [`So far: ${results.join(", ")}.`] : []),
      );
    },
  }),
  verb({
    usage: "cancel <id>",
    summary: "stop a replay; what it has queued stays queued",
    examples: ["relay replays cancel rpl_3Fq9"],
    async run(call) {
      const replay = await call.relay.replays.cancel(call.id);
      report(call, replay, ...summaryOf(replay));
    },
  }),
]);

/** Shows progress until the replay ends. It is the server's job, so it goes on without this process. */
export async function follow(relay: Relay, { id, dry_run }: Replay, total?: number): Promise<Replay> {
  const leave = () => {
    clearProgress();
    if (dry_run) note("Stopped while counting. Nothing was sent.");
    else {
      note("The replay goes on in Relay.");
      note(`  Follow it: relay replays show ${id} --follow`);
      note(`  Cancel it: relay replays cancel ${id}`);
    }
    process.exit(128 + constants.signals.SIGINT);
  };
  process.once("SIGINT", leave);
  try {
    const draw = ({ matched }: Replay) => showProgress(dry_run ? "Counting" : "Replaying", matched, total);
    return await outlastOutages(() => relay.replays.wait(id, draw));
  } finally {
    process.off("SIGINT", leave);
    clearProgress();
  }
}

export function summaryOf({ id, state, dry_run, matched, queued, skipped }: Replay): string[] {
  const skips = Object.entries(skipped) as [keyof Replay["skipped"], number][];
  const sendable = skips.reduce((rest, [, number]) => rest - number, matched);
  const deliveries = (number: number) => counted(number, "delivery", "deliveries");
  const outcome = dry_run
    ? `${sendable.toLocaleString("en")} would be queued`
    : `${queued.toLocaleString("en")} queued`;
  return [
    `${dry_run ? "Dry run" : "Replay"} ${id} is ${state}: ${deliveries(matched)} matched, ${outcome}.`,
    ...skips.map(([reason, number]) => `Skipped ${deliveries(number)}: ${SKIP_REASONS[reason] ?? reason}.`),
  ];
}
