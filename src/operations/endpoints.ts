import type { ENDPOINT_ROUTES } from "../contract/endpoints.ts";
import { attempt } from "../dispatch/attempt.ts";
import { missing } from "../rules/access.ts";
import { rotate } from "../rules/credentials.ts";
import { milliseconds } from "../rules/duration.ts";
import { TEST_EVENT_TYPE } from "../rules/event-types.ts";
import { newId } from "../rules/ids.ts";
import { type Profile, resolveProfile } from "../rules/profiles.ts";
import { Refusal } from "../rules/refusal.ts";
import type { Endpoint } from "../store/config/endpoints.ts";
import { generateSecret, secretProblem } from "../wire/secret.ts";
import { checkEventTypes } from "./gate.ts";
import { type Context, type Handlers, ownAccount } from "./handler.ts";
import { showSubscriber, subscriberAfter, subscriberOf } from "./subscribers.ts";

const DEFAULT_CONCURRENCY = 50;

export const endpointHandlers: Handlers<typeof ENDPOINT_ROUTES> = {
  async "POST /public/v1/webhook_endpoints"(context, { body, setStatus }) {
    const { store, keyring, settings, now } = context;
    const { secret = generateSecret(), profile = settings.profile, ...fields } = body;
    const account = ownAccount(context);
    await checkEdit(context, body);
    const problem = secretProblem(secret, (await profileNamed(context, profile)).format);
    if (problem) throw new Refusal("invalid_request", problem, "secret");
    await checkDestination(context, body.url);

    const id = newId("ep", now);
    const defaults = { description: null, external_id: null, max_concurrency: DEFAULT_CONCURRENCY };
    const credentials = keyring.seal({ secret, retiring: [] });
    const endpoint = await store.createEndpoint(
      { ...defaults, ...fields, id, account, profile, credentials, subscriber: subscriberOf(context.caller) },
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

  "GET /public/v1/webhook_endpoints/{id}": async (_context, { endpoint }) => showEndpoint(endpoint),

  async "PATCH /public/v1/webhook_endpoints/{id}"(context, { endpoint, body }) {
    const { store, keyring, now } = context;
    await checkEdit(context, body);
    const subscriber = await subscriberAfter(context, endpoint, body);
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
    return showEndpoint(await store.updateEndpoint(endpoint.id, { ...body, subscriber }, now));
  },

  async "DELETE /public/v1/webhook_endpoints/{id}"(context, { endpoint }) {
    await context.store.deleteEndpoint(endpoint.id);
  },

  async "GET /public/v1/webhook_endpoints/{id}/secret"(context, { endpoint }) {
    return context.keyring.open(endpoint.credentials);
  },

  async "POST /public/v1/webhook_endpoints/{id}/secret/rotate"(context, { endpoint, body }) {
    const { store, keyring, now } = context;
    const { id, credentials: from } = endpoint;
    const rotated = rotate(keyring.open(from), generateSecret(), milliseconds(body.overlap), now);
    if ((await store.replaceCredentials([{ id, from, to: keyring.seal(rotated) }], now)) === 0) {
      throw new Refusal(
        "conflict",
        "The secret has just been rotated by another request. Fetch it, or rotate again.",
      );
    }
    return rotated;
  },

  async "POST /public/v1/webhook_endpoints/{id}/test"(context, { endpoint }) {
    const { keyring, now } = context;
    const { id, url, credentials } = endpoint;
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

async function checkEdit(
  context: Context,
  { profile, event_types }: { profile?: string; event_types?: string[] },
) {
  if (profile !== undefined && context.caller.kind !== "operator") {
    throw missing("Only the operator can choose a profile. Leave it out.", "profile");
  }
  if (event_types) await checkEventTypes(context, event_types);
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
  return {
    ...endpoint,
    subscriber: showSubscriber(endpoint),
    status: endpoint.disabled_reason ? ("disabled" as const) : ("enabled" as const),
  };
}
