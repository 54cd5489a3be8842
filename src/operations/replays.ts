import type { REPLAY_ROUTES } from "../contract/replays.ts";
import { milliseconds } from "../rules/duration.ts";
import { endpointDisabled, notFound, Refusal } from "../rules/refusal.ts";
import { REPLAY_STATUSES } from "../rules/replays.ts";
import type { Replay } from "../store/replays/replays.ts";
import { checkEventTypes } from "./gate.ts";
import { type Context, type Handlers, ownAccount } from "./handler.ts";

export const replayHandlers: Handlers<typeof REPLAY_ROUTES> = {
  async "POST /public/v1/replays"(context, { body }) {
    const { store, caller, replayDuty, now } = context;
    const { endpoint_id = null, event_type = null, dry_run } = body;
    const statuses = REPLAY_STATUSES.filter((status) => [body.status].flat().includes(status));
    const lacking = endpoint_id === null ? "endpoint_id" : body.since === undefined ? "since" : undefined;
    if (statuses.includes("missed") && lacking) {
      throw new Refusal("invalid_request", `${lacking} is required to replay missed events.`, lacking);
    }
    const account =
      endpoint_id === null ? ownAccount(context) : await accountOfEndpoint(context, endpoint_id);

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
      event_type,
      dry_run,
      modules: caller.modules,
    };
    const replay = await store.createReplay(account, scope, now);
    replayDuty.nudge();
    return showReplay(replay);
  },

  "GET /public/v1/replays/{id}": async ({ store, view }, { params }) =>
    showReplay(await store.findReplay(view, params.id)),

  "POST /public/v1/replays/{id}/cancel": async ({ store, view, now }, { params }) =>
    showReplay(await store.cancelReplay(view, params.id, now)),
};

async function accountOfEndpoint(context: Context, id: string): Promise<string> {
  const endpoint = await context.store.findEndpoint(context.view, id);
  if (!endpoint) throw notFound("endpoint", "endpoint_id");
  await checkEventTypes(context, endpoint.event_types);
  if (endpoint.disabled_reason) throw endpointDisabled();
  return endpoint.account;
}

function showReplay(replay: Replay | undefined) {
  if (!replay) throw notFound("replay");
  return { ...replay.scope, ...replay };
}
