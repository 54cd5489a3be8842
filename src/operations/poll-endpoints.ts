// Where creating and editing a poll endpoint differ from any other's.

import type { Subscriber } from "../engine/endpoints.ts";
import type { Caller } from "../rules/access.ts";
import { kindOf } from "../rules/polling.ts";
import type { Profile } from "../rules/profiles.ts";
import { Refusal } from "../rules/refusal.ts";
import type { Endpoint } from "../store/config/endpoints.ts";
import type { Context } from "./handler.ts";
import { subscriberOf } from "./subscribers.ts";

const ONLY_FOR_REQUESTS = [
  "url",
  "headers",
  "auth",
  "tls",
  "template",
  "rate_limit",
  "max_concurrency",
] as const;

type Fields = Partial<Record<(typeof ONLY_FOR_REQUESTS)[number] | "ordered" | "signing", unknown>>;

export function checkSuitsPolling(fields: Fields): void {
  const unused = ONLY_FOR_REQUESTS.find((field) => (fields[field] ?? null) !== null);
  const field = fields.signing === "ed25519" ? "signing" : unused;
  if (field) {
    const message = `${field} does not apply to a poll endpoint, to which Relay sends no requests. Leave it out.`;
    throw new Refusal("invalid_request", message, field);
  }
  if (fields.ordered === false)
    throw new Refusal(
      "invalid_request",
      "ordered is always true for a poll endpoint. Leave it out.",
      "ordered",
    );
}

/** A poll endpoint signs nothing. Whatever its profile says, its secrets look and overlap as in the standard format. */
export function profileAt(endpoint: { url: string }, profile: Profile): Profile {
  return kindOf(endpoint) === "poll" ? { ...profile, format: "standard" } : profile;
}

// A poll endpoint's events go to whoever has its secret, as another's go to whoever set its URL. The rest of this file
// keeps the secret with the subscriber, so that the events stop when that one loses access, and do not start again for them.

/** The new subscriber, if it changes, and how long the old secret still works. */
export async function afterRotating(
  context: Context,
  endpoint: Endpoint,
  overlapMs: number,
): Promise<{ subscriber?: Subscriber; overlapMs: number }> {
  if (kindOf(endpoint) === "push") return { overlapMs };
  const subscriber = subscriberOf(context.caller);
  if (await context.engine.subscriberLacksAccess(endpoint.id)) return { subscriber, overlapMs: 0 };
  return context.caller.member ? { subscriber, overlapMs } : { overlapMs };
}

export function checkMaySeeSecret(caller: Caller, endpoint: Endpoint): void {
  if (kindOf(endpoint) === "push" || !caller.member) return;
  const { key, member } = subscriberOf(caller);
  if (key ? key === endpoint.subscriber_key : member === endpoint.subscriber_member) return;
  const message =
    "A poll endpoint's secret is shown only to its subscriber. Rotate it to take the endpoint over.";
  throw new Refusal("permission_missing", message);
}

export async function checkMayRemoveSubscriber(context: Context, endpoint: Endpoint): Promise<void> {
  if (kindOf(endpoint) === "push" || !(await context.engine.subscriberLacksAccess(endpoint.id))) return;
  const message =
    "The subscriber has lost access, and may still have this poll endpoint's secret. Rotate the secret, which removes both.";
  throw new Refusal("conflict", message, "subscriber");
}
