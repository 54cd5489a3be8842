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

/**
 * A poll endpoint's events go to whoever has its secret, as another's go to whoever set its URL. So a member or key
 * that rotates it becomes the subscriber, and the events stop when that one loses its access.
 */
export function subscriberAfterRotating(caller: Caller, endpoint: Endpoint): Subscriber | undefined {
  return kindOf(endpoint) === "poll" && caller.member ? subscriberOf(caller) : undefined;
}

/** Whoever has lost the endpoint may still have its secret, and must not be let back in by the rotation that repairs it. */
export async function overlapAt({ engine }: Context, endpoint: Endpoint, askedMs: number): Promise<number> {
  if (kindOf(endpoint) === "push") return askedMs;
  const withheld = (await engine.readWithheld([endpoint.id])).get(endpoint.id);
  return withheld && withheld.reason !== "plan_without_api" ? 0 : askedMs;
}

/** Of the members and keys, only its subscriber is shown a poll endpoint's secret. Any other could keep it after losing access. */
export function checkMaySeeSecret(caller: Caller, endpoint: Endpoint): void {
  const taker = subscriberAfterRotating(caller, endpoint);
  if (!taker) return;
  if (taker.key ? taker.key === endpoint.subscriber_key : taker.member === endpoint.subscriber_member) return;
  const message =
    "A poll endpoint's secret is shown only to its subscriber. Rotate it to take the endpoint over.";
  throw new Refusal("permission_missing", message);
}
