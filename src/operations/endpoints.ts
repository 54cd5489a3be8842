import type { ENDPOINT_ROUTES } from "../contract/endpoints.ts";
import { attempt } from "../dispatch/attempt.ts";
import { missing } from "../rules/access.ts";
import { type Credentials, rotate } from "../rules/credentials.ts";
import { milliseconds } from "../rules/duration.ts";
import { TEST_EVENT_TYPE } from "../rules/event-types.ts";
import { newId } from "../rules/ids.ts";
import { type Profile, resolveProfile } from "../rules/profiles.ts";
import { Refusal } from "../rules/refusal.ts";
import type { Endpoint, EndpointChanges } from "../store/config/endpoints.ts";
import { checkEventTypes } from "./gate.ts";
import { type Context, type Handlers, ownAccount } from "./handler.ts";
import { checkSuitsProfile, newSecret, showSecret } from "./signing.ts";
import { showSubscriber, subscriberAfter, subscriberOf } from "./subscribers.ts";

const DEFAULTS = {
  description: null,
  external_id: null,
  max_concurrency: 50,
  ordered: false,
  rate_limit: null,
  filter: null,
};

export const endpointHandlers: Handlers<typeof ENDPOINT_ROUTES> = {
  async "POST /public/v1/webhook_endpoints"(context, { body, setStatus }) {
    const { store, keyring, settings, now } = context;
    const { secret, signing = "hmac", headers, profile = settings.profile, ...fields } = body;
    const account = ownAccount(context);
    await checkEdit(context, body);
    if (signing === "ed25519" && secret !== undefined) {
      throw new Refusal("invalid_request", "Relay makes an Ed25519 key itself. Leave secret out.", "secret");
    }
    const credentials = { secret: secret ?? newSecret(signing), retiring: [], headers: headers ?? undefined };
    checkSuitsProfile(signing, credentials, await profileNamed(context, profile));
    await checkDestination(context, body.url);

    const id = newId("ep", now);
    const sealed = {
      credentials: keyring.seal<Credentials>(credentials),
      header_names: Object.keys(headers ?? {}),
    };
    const subscriber = subscriberOf(context.caller);
    const fresh = { ...DEFAULTS, ...fields, ...sealed, id, account, profile, signing, subscriber };
    const endpoint = await store.createEndpoint(fresh, now);
    if (endpoint.id === id) return { ...showEndpoint(endpoint), ...showSecret(signing, credentials) };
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
    const { headers, ...fields } = body;
    const changes: EndpointChanges = { ...fields, subscriber };
    if (body.url !== undefined) await checkDestination(context, body.url);
    if (body.url !== undefined || body.profile !== undefined || headers !== undefined) {
      changes.expected = endpoint;
      const credentials = keyring.open(endpoint.credentials);
      if (headers === undefined) {
        checkHeadersStay(endpoint, body.url);
      } else {
        credentials.headers = headers ?? undefined;
        changes.credentials = keyring.seal(credentials);
        changes.header_names = Object.keys(headers ?? {});
      }
      const profile = await profileNamed(context, body.profile ?? endpoint.profile);
      checkSuitsProfile(
        endpoint.signing,
        credentials,
        profile,
        body.profile === undefined ? undefined : "profile",
      );
    }
    return showEndpoint(await store.updateEndpoint(endpoint.id, changes, now));
  },

  async "DELETE /public/v1/webhook_endpoints/{id}"(context, { endpoint }) {
    await context.store.deleteEndpoint(endpoint.id);
  },

  async "GET /public/v1/webhook_endpoints/{id}/secret"(context, { endpoint }) {
    return showSecret(endpoint.signing, context.keyring.open(endpoint.credentials));
  },

  async "POST /public/v1/webhook_endpoints/{id}/secret/rotate"(context, { endpoint, body }) {
    const { store, keyring, now } = context;
    const { id, credentials: from } = endpoint;
    const rotated = rotate(keyring.open(from), newSecret(endpoint.signing), milliseconds(body.overlap), now);
    if ((await store.replaceCredentials([{ id, from, to: keyring.seal(rotated) }], now)) === 0) {
      throw new Refusal(
        "conflict",
        "The secret has just been rotated by another request. Fetch it, or rotate again.",
      );
    }
    return showSecret(endpoint.signing, rotated);
  },

  async "POST /public/v1/webhook_endpoints/{id}/test"(context, { endpoint }) {
    const { keyring, now } = context;
    const { id, url, signing, credentials } = endpoint;
    const destination = {
      url,
      signing,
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

/** Someone who cannot read the headers must not be able to send them elsewhere. */
function checkHeadersStay({ url: before, header_names }: Endpoint, url = before): void {
  if (header_names.length === 0 || new URL(url).origin === new URL(before).origin) return;
  const message = "The URL moves to another origin, so send headers again, or null to remove them.";
  throw new Refusal("invalid_request", message, "headers");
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
