import { type Credentials, roomIn, signingSecrets } from "../rules/credentials.ts";
import { milliseconds } from "../rules/duration.ts";
import { type Attempt, internalError, type Outcome } from "../rules/outcome.ts";
import type { Profile } from "../rules/profiles.ts";
import type { Clock } from "../runtime/clock.ts";
import type { WaitListener } from "../sending/exchange.ts";
import type { Sender } from "../sending/sender.ts";
import type { Signing } from "../wire/webhook.ts";
import type { Payload } from "./payloads.ts";

export interface AttemptServices {
  sender: Pick<Sender, "send">;
  clock: Clock;
}

export interface Recipient {
  id: string;
  account: string;
  url: string;
  profile: Profile;
  signing: Signing;
  template: string | null;
  opened: Credentials | undefined;
}

/** Signs an event afresh and sends it once. Undefined if the sender withdrew it unsent. */
export async function attempt(
  { sender, clock }: AttemptServices,
  { id, account, url, profile, signing, template, opened }: Recipient,
  deliveryId: string,
  event: Payload | undefined,
  onWait?: WaitListener,
): Promise<Attempt | undefined> {
  const now = clock.now();
  let outcome: Outcome | undefined;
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
    const webhook = { format, envelope, ed25519, secrets, event, deliveryId, now };
    const timeoutMs = milliseconds(profile.timeout);
    const { headers, auth, tls } = opened;
    const heeds429 = profile.honor_retry_after;
    const request = {
      url,
      account,
      endpointId: id,
      headers,
      auth,
      tls,
      template,
      webhook,
      timeoutMs,
      heeds429,
    };
    outcome = await sender.send(request, onWait);
  }
  return outcome && { url, started_at: now + outcome.waited_ms, ended_at: clock.now(), outcome };
}
