import { type Credentials, roomIn, signingSecrets } from "../rules/credentials.ts";
import { milliseconds } from "../rules/duration.ts";
import { type Attempt, internalError, type Outcome } from "../rules/outcome.ts";
import type { Profile } from "../rules/profiles.ts";
import type { Clock } from "../runtime/clock.ts";
import type { Sender } from "../sending/sender.ts";
import { buildWebhook, type Signing } from "../wire/webhook.ts";
import type { Payload } from "./payloads.ts";

export interface Recipient {
  id: string;
  url: string;
  profile: Profile;
  signing: Signing;
  opened: Credentials | undefined;
}

/** Signs an event afresh and sends it once. */
export async function attempt(
  { sender, clock }: { sender: Pick<Sender, "send">; clock: Clock },
  { id, url, profile, signing, opened }: Recipient,
  deliveryId: string,
  event: Payload | undefined,
): Promise<Attempt> {
  const now = clock.now();
  let outcome: Outcome;
  if (!event) {
    outcome = internalError("The event is no longer stored.");
  } else if (!opened) {
    outcome = internalError(
      "Relay could not decrypt the signing secret. Its operator should check the encryption keys.",
    );
  } else {
    const { format, envelope } = profile;
    const secrets = signingSecrets(opened, now, roomIn(format));
    const ed25519 = signing === "ed25519" ? { endpointId: id } : undefined;
    const { headers, body } = buildWebhook({ format, envelope, ed25519, secrets, event, deliveryId, now });
    outcome = await sender.send({
      url,
      headers: opened.headers ? { ...opened.headers, ...headers } : headers,
      body,
      timeoutMs: milliseconds(profile.timeout),
    });
  }
  return { url, started_at: now, ended_at: clock.now(), outcome };
}
