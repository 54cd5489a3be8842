import { roomIn } from "../rules/credentials.ts";
import { shownDisablesAt } from "../rules/health.ts";
import { kindOf } from "../rules/polling.ts";
import { resolveProfile } from "../rules/profiles.ts";
import { showSubscriber } from "../rules/withholding.ts";
import { idsOf } from "../runtime/collections.ts";
import type { Endpoint } from "../store/config/endpoints.ts";
import { sightOf } from "./gate.ts";
import type { Context } from "./handler.ts";
import { showPauses } from "./pauses.ts";
import { profileAt } from "./poll-endpoints.ts";

/** Endpoints as this caller sees them, with what follows from their profiles and subscribers. */
export async function showEndpoints(context: Context, endpoints: Endpoint[]) {
  return endpoints.map(await presenter(context, endpoints));
}

export async function showEndpoint(context: Context, endpoint: Endpoint) {
  return (await presenter(context, [endpoint]))(endpoint);
}

async function presenter(context: Context, endpoints: Endpoint[]) {
  const { engine } = context;
  const ids = idsOf(endpoints);
  const failing = idsOf(endpoints.filter((endpoint) => endpoint.failing_since !== null));
  const pausable = ({ account, id }: Endpoint) => ({ account, endpoint_id: id });
  const [sight, withheld, profiles, pausesOf, pausedMs] = await Promise.all([
    sightOf(context, ids),
    engine.readWithheld(ids),
    engine.readProfiles(),
    showPauses(context, endpoints.map(pausable)),
    failing.length > 0 ? engine.readPausedMs(failing) : undefined,
  ]);
  return (endpoint: Endpoint) => {
    const restricted = sight.isRestricted(endpoint.id);
    // It is missing only if the endpoint has left it, and it was deleted, since the endpoint was read.
    const profile = resolveProfile(endpoint.profile, profiles);
    const { paused, pauses } = pausesOf(pausable(endpoint));
    const paused_ms = pausedMs?.get(endpoint.id) ?? 0;
    return {
      ...endpoint,
      paused,
      pauses,
      restricted,
      kind: kindOf(endpoint),
      url: sight.url(endpoint.id, endpoint.url) || null,
      filter: restricted ? null : endpoint.filter,
      template: restricted ? null : endpoint.template,
      auth: endpoint.auth_type && { type: endpoint.auth_type },
      tls: endpoint.certificates,
      subscriber: showSubscriber(endpoint),
      status: endpoint.disabled_reason ? ("disabled" as const) : ("enabled" as const),
      withheld: withheld.get(endpoint.id) ?? null,
      disables_at: shownDisablesAt({ ...endpoint, paused_ms }, profile, pauses),
      signatures: roomIn(profile ? profileAt(endpoint, profile).format : "standard"),
    };
  };
}
