import type { REPLAY_ROUTES } from "../contract/replays.ts";
import type { Engine } from "../engine/engine.ts";
import { checkNotSupport, seesReplay } from "../rules/access.ts";
import { milliseconds } from "../rules/duration.ts";
import { endpointDisabled, notFound, Refusal } from "../rules/refusal.ts";
import { REPLAY_STATUSES } from "../rules/replays.ts";
import { idsOf } from "../runtime/collections.ts";
import type { Replay } from "../store/replays/replays.ts";
import { NO_RESULTS } from "../store/replays/results.ts";
import { permittedEndpoint } from "./gate.ts";
import { type Context, type Handlers, ownAccount } from "./handler.ts";
import { once } from "./once.ts";

export const replayHandlers: Handlers<typeof REPLAY_ROUTES> = {
  async "POST /public/v1/replays"(context, input) {
    const { caller, duties, now } = context;
    const { body } = input;
    const { endpoint_id = null, event_type = null, dry_run, enable } = body;
    if (enable) checkNotSupport(caller, "enable");
    const statuses = REPLAY_STATUSES.filter((status) => [body.status].flat().includes(status));
    const lacking = endpoint_id === null ? "endpoint_id" : body.since === undefined ? "since" : undefined;
    if (statuses.includes("missed") && lacking) {
      throw new Refusal("invalid_request", `${lacking} is required to replay missed events.`, lacking);
    }
    // With any other status, it could meet again a delivery that it has itself brought forward or that has just arrived.
    const isRecovery = statuses.every((status) => status === "failed" || status === "missed");
    if (enable && (endpoint_id === null || body.until !== undefined || !isRecovery)) {
      const message = "enable needs an endpoint_id and the status failed or missed, and takes no until.";
      throw new Refusal("invalid_request", message, "enable");
    }
    const endpoint = endpoint_id === null ? undefined : await permittedEndpoint(context, endpoint_id);
    const account = endpoint?.account ?? ownAccount(context);

    const timeOf = (moment: string | number) =>
      typeof moment === "number" ? moment : now - milliseconds(moment);
    const since = body.since === undefined ? null : timeOf(body.since);
    const until = timeOf(body.until ?? now);
    if (since !== null && since > until && body.until !== undefined) {
      throw new Refusal(
        "invalid_request",
        "since is after until. Swap them: a longer duration is an earlier time.",
        "since",
      );
    }

    const scope = {
      endpoint_id,
      statuses,
      since,
      until: Math.min(until, now),
      created_until: body.created_until,
      event_type,
      dry_run,
      enable,
      modules: caller.modules,
    };
    const { result } = await once(context, input, "createReplay", async () => {
      if (endpoint?.disabled_reason && !enable) throw endpointDisabled();
      return { account, args: [account, scope, now], kept: null };
    });
    duties.replays.nudge();
    return showReplay(context, result);
  },

  async "GET /public/v1/replays"({ engine, view }, { query }) {
    const page = await engine.listReplays(view, query);
    return { ...page, data: await showReplays(engine, page.data) };
  },

  "GET /public/v1/replays/{id}": async (context, { params }) =>
    showReplay(context, await visibleReplay(context, params.id)),

  async "POST /public/v1/replays/{id}/cancel"(context, { params }) {
    const { id } = await visibleReplay(context, params.id);
    return showReplay(context, await context.engine.cancelReplay(context.view, id, context.now));
  },
};

async function visibleReplay({ engine, view, caller }: Context, id: string): Promise<Replay> {
  const replay = await engine.findReplay(view, id);
  if (!replay || !seesReplay(caller, replay.scope)) throw notFound("replay");
  return replay;
}

async function showReplay({ engine }: Context, replay: Replay | undefined) {
  const [shown] = await showReplays(engine, replay ? [replay] : []);
  if (!shown) throw notFound("replay");
  return shown;
}

async function showReplays(engine: Engine, replays: Replay[]) {
  // One that has queued nothing, such as a dry run, has no results, and so need not wait its turn among the lists.
  const queuing = idsOf(replays.filter(({ queued }) => queued > 0));
  const results = queuing.length > 0 ? await engine.readResults(queuing) : undefined;
  return replays.map((replay) => ({
    ...replay.scope,
    ...replay,
    status: replay.scope.statuses,
    results: results?.get(replay.id) ?? NO_RESULTS,
  }));
}
