import type { ENDPOINT_ROUTES } from "../contract/endpoints.ts";
import type { EndpointChanges } from "../engine/endpoints.ts";
import { checkMay } from "../rules/access.ts";
import { type Credentials, roomIn, rotate, standIn } from "../rules/credentials.ts";
import { milliseconds } from "../rules/duration.ts";
import { newId } from "../rules/ids.ts";
import { type Profile, resolveProfile } from "../rules/profiles.ts";
import { missingDefaultProfile, notFound, Refusal } from "../rules/refusal.ts";
import type { Endpoint } from "../store/config/endpoints.ts";
import { checkEventTypes } from "./gate.ts";
import { type Context, type Handlers, ownAccount } from "./handler.ts";
import { once } from "./once.ts";
import { pauseChange } from "./pauses.ts";
import { showEndpoint, showEndpoints } from "./show-endpoints.ts";
import { checkSuitsProfile, secretFor, showSecret } from "./signing.ts";
import { subscriberAfter, subscriberOf } from "./subscribers.ts";

const DEFAULTS = {
  description: null,
  external_id: null,
  max_concurrency: 50,
  ordered: false,
  rate_limit: null,
  filter: null,
};

export const endpointHandlers: Handlers<typeof ENDPOINT_ROUTES> = {
  async "POST /public/v1/webhook_endpoints"(context, input) {
    const { engine, keyring, settings, view, now } = context;
    const { secret, signing = "hmac", headers, paused, profile: chosenProfile, ...fields } = input.body;
    const account = ownAccount(context);
    await checkEdit(context, input.body);

    const { result, kept } = await once(context, input, "createEndpoint", async () => {
      const credentials = { secret: secretFor(signing, secret), retiring: [], headers: headers ?? undefined };
      const profile = await profileNamed(context, chosenProfile);
      checkSuitsProfile(signing, credentials, profile);
      await checkDestination(context, fields.url);
      const fresh = {
        ...DEFAULTS,
        ...fields,
        id: newId("ep", now),
        account,
        profile: chosenProfile ?? settings.profile,
        signing,
        credentials: keyring.seal<Credentials>(credentials),
        header_names: Object.keys(headers ?? {}),
        subscriber: subscriberOf(context.caller),
        pause: pauseChange(context, paused),
      };
      return {
        account,
        args: [fresh, now],
        kept: { id: fresh.id, ...showSecret(signing, credentials, profile) },
      };
    });
    const { id, record } = result;
    const endpoint = record ?? (await engine.findEndpoint(view, id));
    if (!endpoint) throw notFound("endpoint");
    // It may be of other modules: one that had this external_id already, or that was edited before a repeat.
    const shown = await showEndpoint(context, endpoint);
    if (id === kept.id) return { ...shown, ...kept };
    input.setStatus(200);
    return shown;
  },

  async "GET /public/v1/webhook_endpoints"(context, { query }) {
    const page = await context.engine.listEndpoints(context.view, query);
    const shown = await showEndpoints(context, page.data);
    // The store cannot tell whether a module that a subscriber once lost still matters.
    const isWell = (it: (typeof shown)[number]) => !(it.disabled_reason ?? it.failing_since ?? it.withheld);
    return { ...page, data: query.troubled ? shown.filter((it) => !isWell(it)) : shown };
  },

  "GET /public/v1/webhook_endpoints/{id}": (context, { endpoint }) => showEndpoint(context, endpoint),

  async "PATCH /public/v1/webhook_endpoints/{id}"(context, { endpoint, body }) {
    const { engine, keyring, now } = context;
    await checkEdit(context, body);
    const subscriber = await subscriberAfter(context, endpoint, body);
    const { headers, paused, ...fields } = body;
    const changes: EndpointChanges = { ...fields, subscriber, pause: pauseChange(context, paused) };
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
    const updated = await engine.updateEndpoint(endpoint.id, changes, now);
    if (body.ordered === false) context.duties.unordering.nudge();
    return showEndpoint(context, updated);
  },

  async "DELETE /public/v1/webhook_endpoints/{id}"(context, { endpoint }) {
    await context.engine.deleteEndpoint(endpoint.id);
  },

  async "GET /public/v1/webhook_endpoints/{id}/secret"(context, { endpoint }) {
    const credentials = context.keyring.open(endpoint.credentials);
    const profile = await profileNamed(context, endpoint.profile);
    const signs_from =
      roomIn(profile.format) === "one" ? standIn(credentials, context.now)?.until : undefined;
    const shown = showSecret(endpoint.signing, credentials, profile);
    if (shown.secret !== undefined) await context.engine.noteSecretRevealed(endpoint.id);
    return { ...shown, signs_from };
  },

  async "POST /public/v1/webhook_endpoints/{id}/secret/rotate"(context, input) {
    const { keyring, now } = context;
    const { id, account, signing, credentials: from } = input.endpoint;
    const { kept } = await once(context, input, "rotateSecret", async () => {
      const profile = await profileNamed(context, input.endpoint.profile);
      const overlapMs = milliseconds(input.body.overlap);
      const secret = secretFor(signing, input.body.secret);
      const rotated = rotate(keyring.open(from), secret, overlapMs, now, roomIn(profile.format));
      checkSuitsProfile(signing, rotated, profile);
      const times = { signs_from: standIn(rotated, now)?.until ?? now, overlap_ends_at: now + overlapMs };
      return {
        account,
        args: [{ id, account, from, to: keyring.seal(rotated) }, now],
        kept: { ...showSecret(signing, rotated, profile), ...times },
      };
    });
    return kept;
  },

  async "POST /public/v1/webhook_endpoints/{id}/test"(context, { endpoint }) {
    const { keyring, testEvents, now } = context;
    const { id, account, url, signing, credentials } = endpoint;
    const profile = await profileNamed(context, endpoint.profile);
    return testEvents.send({ id, account, url, signing, profile, opened: keyring.open(credentials) }, now);
  },
};

async function checkEdit(
  context: Context,
  { profile, event_types }: { profile?: string; event_types?: string[] },
) {
  if (profile !== undefined) checkMay(context.caller, "choose a profile");
  if (event_types) await checkEventTypes(context, event_types);
}

/** Someone who cannot read the headers must not be able to send them elsewhere. */
function checkHeadersStay({ url: before, header_names }: Endpoint, url = before): void {
  if (header_names.length === 0 || new URL(url).origin === new URL(before).origin) return;
  const message = "The URL moves to another origin, so send headers again, or null to remove them.";
  throw new Refusal("invalid_request", message, "headers");
}

/** Without a name, the one that new endpoints get. */
async function profileNamed({ engine, settings }: Context, name: string | undefined): Promise<Profile> {
  const profile = resolveProfile(name ?? settings.profile, await engine.readProfiles());
  if (profile) return profile;
  if (name === undefined) throw missingDefaultProfile(settings.profile);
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
