import type { ENDPOINT_ROUTES } from "../contract/endpoints.ts";
import { attempt } from "../dispatch/attempt.ts";
import { rotate } from "../rules/credentials.ts";
import { milliseconds } from "../rules/duration.ts";
import { TEST_EVENT_TYPE } from "../rules/event-types.ts";
import { newId } from "../rules/ids.ts";
import { type Profile, resolveProfile } from "../rules/profiles.ts";
import { notFound, Refusal } from "../rules/refusal.ts";
import type { Endpoint } from "../store/config/endpoints.ts";
import { generateSecret, secretProblem } from "../wire/secret.ts";
import { type Context, type Handlers, ownAccount } from "./handler.ts";

const DEFAULT_CONCURRENCY = 50;

export const endpointHandlers: Handlers<typeof ENDPOINT_ROUTES> = {
  async "POST /public/v1/webhook_endpoints"(context, { body, setStatus }) {
    const { store, keyring, settings, now } = context;
    const { secret = generateSecret(), profile = settings.profile, ...fields } = body;
    const account = ownAccount(context);
    const problem = secretProblem(secret, (await profileNamed(context, profile)).format);
    if (problem) throw new Refusal("invalid_request", problem, "secret");
    await checkDestination(context, body.url);

    const id = newId("ep", now);
    const defaults = { description: null, external_id: null, max_concurrency: DEFAULT_CONCURRENCY };
    const credentials = keyring.seal({ secret, retiring: [] });
    const endpoint = await store.createEndpoint(
      { ...defaults, ...fields, id, account, profile, credentials },
      now,
    );
    if (endpoint.id === id) return { ...showEndpoint(endpoint), secret };
    setStatus(200);
    return showEndpoint(endpoint);
  },

  async "GET /public/v1/webhook_endpoints"({ store, view }, { query }) {
    const page = await store.listEndpoints(view, query);
    return { ...page, data: page.data.map(showEndpoint) };
  },

  async "GET /public/v1/webhook_endpoints/{id}"(context, { params }) {
    return showEndpoint(await visibleEndpoint(context, params.id));
  },

  async "PATCH /public/v1/webhook_endpoints/{id}"(context, { params, body }) {
    const { store, keyring, now } = context;
    const endpoint = await visibleEndpoint(context, params.id);
    if (body.profile !== undefined) {
      const { format } = await profileNamed(context, body.profile);
      const { secret } = keyring.open(endpoint.credentials);
      if (secretProblem(secret, format)) {
        throw new Refusal(
          "conflict",
          "The endpoint's secret does not suit that profile's format. Rotate it first.",
          "profile",
        );
      }
    }
    if (body.url !== undefined) await checkDestination(context, body.url);
    return showEndpoint(await store.updateEndpoint(endpoint.id, body, now));
  },

  async "DELETE /public/v1/webhook_endpoints/{id}"(context, { params }) {
    const endpoint = await visibleEndpoint(context, params.id);
    await context.store.deleteEndpoint(endpoint.id);
  },

  async "GET /public/v1/webhook_endpoints/{id}/secret"(context, { params }) {
    const endpoint = await visibleEndpoint(context, params.id);
    return context.keyring.open(endpoint.credentials);
  },

  async "POST /public/v1/webhook_endpoints/{id}/secret/rotate"(context, { params, body }) {
    const { store, keyring, now } = context;
    const { id, credentials: from } = await visibleEndpoint(context, params.id);
    const rotated = rotate(keyring.open(from), generateSecret(), milliseconds(body.overlap), now);
    if ((await store.replaceCredentials([{ id, from, to: keyring.seal(rotated) }], now)) === 0) {
      throw new Refusal(
        "conflict",
        "The secret has just been rotated by another request. Fetch it, or rotate again.",
      );
    }
    return rotated;
  },

  async "POST /public/v1/webhook_endpoints/{id}/test"(context, { params }) {
    const { keyring, now } = context;
    const { id, url, credentials, ...endpoint } = await visibleEndpoint(context, params.id);
    const destination = {
      url,
      profile: await profileNamed(context, endpoint.profile),
      opened: keyring.open(credentials),
    };
    const data = JSON.stringify({ endpoint_id: id });
    const event = { id: newId("evt", now), type: TEST_EVENT_TYPE, created_at: now, data };
    const { started_at, outcome } = await attempt(context, destination, newId("dlv", now), event);
    return { number: 1, started_at, url, ...outcome };
  },
};

export async function visibleEndpoint({ store, view }: Context, id: string): Promise<Endpoint> {
  const endpoint = await store.findEndpoint(view, id);
  if (!endpoint) throw notFound("endpoint");
  return endpoint;
}

async function profileNamed({ store }: Context, name: string): Promise<Profile> {
  const profile = resolveProfile(name, await store.readProfiles());
  if (profile) return profile;
  throw new Refusal(
    "invalid_request",
    `There is no profile "${name}". GET /admin/v1/profiles lists them.`,
    "profile",
  );
}

async function checkDestination({ sender }: Context, url: string): Promise<void> {
  const refused = await sender.check(url);
  if (refused) throw new Refusal(refused.error, refused.detail, "url");
}

function showEndpoint(endpoint: Endpoint) {
  return { ...endpoint, status: endpoint.disabled_reason ? ("disabled" as const) : ("enabled" as const) };
}
