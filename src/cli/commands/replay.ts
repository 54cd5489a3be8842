import type { Replay } from "../../client/index.ts";
import type { Body } from "../../client/types.ts";
import { CliError } from "../cli-error.ts";
import { type Call, verb } from "../command.ts";
import { report } from "../output.ts";
import { list } from "../values.ts";
import { follow, summaryOf } from "./replays.ts";

type Scope = Body<"POST /public/v1/replays">;
type Values = Scope & { force?: boolean };

export const replayVerb = verb<Values>({
  usage: "replay [id]",
  summary: "resend one delivery, or all that match",
  examples: [
    "relay deliveries replay dlv_8Hc1Rm",
    "relay deliveries replay --endpoint ep_42 --status failed --since 48h",
    "relay deliveries replay --endpoint ep_42 --status missed --since 7d",
    "relay deliveries replay --account acme --status failed,pending --dry-run",
  ],
  flags: {
    endpoint_id: ["--endpoint <id>", "only those to this endpoint; otherwise the whole account's"],
    status: [
      "--status <list>",
      "failed (default) or succeeded are resent; pending are tried now; missed events, which have no delivery, are sent",
      list,
    ],
    since: [
      "--since <time>",
      "that ended (if missed: were published) after this: an ISO time, or a duration such as 48h",
    ],
    until: ["--until <time>", "that ended before this"],
    event_type: ["--type <type>", "only those of this event type, or of a prefix such as 'invoice.*'"],
    enable: ["--enable", "enable the endpoint first, and wait for the attempts that were on the wire"],
    dry_run: ["--dry-run", "say what would be sent, and send nothing"],
    force: ["--force", "with an id: resend it although an earlier resend succeeded"],
  },
  async run(call) {
    const { force, dry_run, ...filters } = call.values;
    const isFiltered = Object.keys(filters).length > 0;
    if (call.id && isFiltered)
      throw new CliError("Give a delivery's id, or filters such as --endpoint, not both.");
    if (call.id) return resendOne(call);
    if (force) throw new CliError("--force goes with a delivery's id. In bulk, use --status succeeded.");
    // A script's unset variable must not replay a whole account.
    if (!isFiltered && !dry_run) {
      throw new CliError(
        "Say what to replay: a delivery's id, or filters such as --endpoint ep_42 --status failed.",
      );
    }
    return replayAll(call, filters);
  },
});

async function resendOne(call: Call<Values>): Promise<void> {
  const { relay, id, values } = call;
  if (id.startsWith("ep_")) throw new CliError(`${id} is an endpoint. Use --endpoint ${id}.`);
  const delivery = await relay.deliveries.get(id);
  const { endpoint_id, event_id } = delivery;
  const [latest = delivery] = (await relay.deliveries.list({ endpoint_id, event_id, limit: 1 })).data;

  if (latest.id !== id && latest.status !== "failed" && !values.force) {
    const state = latest.status === "pending" ? "is pending" : "succeeded; --force sends it again";
    return report(
      call,
      { ...latest, resent: false },
      `Nothing sent: already resent as ${latest.id}, which ${state}.`,
    );
  }
  if (latest.status === "pending") {
    throw new CliError(
      `${latest.id} is still pending. To try it now: relay deliveries replay --endpoint ${endpoint_id} --status pending`,
    );
  }
  if (values.dry_run)
    return report(call, { ...latest, resent: false }, `Would resend ${id} to ${endpoint_id}.`);
  const resent = await relay.deliveries.resend(delivery);
  report(
    call,
    { ...resent, resent: true },
    `Resent as ${resent.id}.`,
    `See how it went: relay deliveries show ${resent.id}`,
  );
}

async function replayAll(call: Call<Values>, scope: Scope): Promise<void> {
  const { relay, values } = call;
  const trial = await follow(relay, await relay.replays.create({ ...scope, dry_run: true }));
  const replay: Replay =
    values.dry_run || trial.state === "cancelled"
      ? trial
      : await follow(relay, await relay.replays.create(scope), trial.matched);

  const isOnlyFailed = String(scope.status ?? "failed") === "failed";
  const hint =
    "Deliveries that are still being retried have not failed yet: --status pending tries them now.";
  report(call, replay, ...summaryOf(replay), ...(replay.matched === 0 && isOnlyFailed ? [hint] : []));
  if (replay.state === "cancelled") process.exitCode = 1;
}
