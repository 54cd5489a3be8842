import type { Format } from "../../wire/webhook.ts";
import type { Reply } from "../listen/target.ts";

/** In the order in which they run. */
export const CHECKS = {
  good_webhook: "Accepts a good webhook",
  in_time: "Answers in time",
  duplicate: "Accepts a duplicate",
  rotation: "Accepts a second signature during rotation",
  wrong_signature: "Rejects a wrong signature",
  old_timestamp: "Rejects an old timestamp",
};

export type CheckName = keyof typeof CHECKS;

export const FIXES = {
  in_time: "Store the event and answer 2xx at once. Do the slow work afterwards.",
  duplicate:
    "Answer 2xx to an event id that you already have, and do nothing. Any other status is retried for days.",
  rotation: "The header can hold several signatures. Accept the webhook if any one of them matches.",
  wrong_signature:
    'Anyone can forge events to this URL. Verify the signature before anything else, for instance with verify from "relay-webhooks/verify", and answer 400 if that fails.',
  old_timestamp:
    "A captured request can be replayed for ever. Answer 400 if the signed timestamp is more than five minutes from now.",
  tls: "Correct the server's TLS, or the URL's scheme. To trust a private authority, set NODE_EXTRA_CA_CERTS.",
  unclearRejection:
    "This looks like a fault, not a rejection. Catch the error from verifying, and answer 400 or 401.",
  stoppedAccepting:
    "A bad webhook must not stop good ones. Look in the receiver's log for a crash, a ban or a rate limit.",
};

/** What most likely keeps a receiver from accepting a good webhook. */
export function fixForRefusal(reply: Reply, format: Format, url: URL): string {
  if (reply.kind !== "answered" && reply.isTlsFault) return FIXES.tls;
  if (reply.kind === "unreachable") return "Start the receiver, and check the URL's scheme, host and port.";
  if (reply.kind === "timeout") return FIXES.in_time;
  if (reply.kind !== "answered") return "The receiver crashed or hung up. Look in its log.";
  const { status } = reply;
  if (status < 200) return "This route switches protocols. Give webhooks one that answers an ordinary POST.";
  if (status < 400) {
    const final = reply.location && URL.parse(reply.location, url.href)?.href;
    return `Relay follows no redirect. Use the final URL${final ? ` (${final})` : ""}, and exempt it from any login.`;
  }
  if (status === 404 || status === 405) return "Check the URL's path, and that its route takes POST.";
  const verifying = `Check that it has the same secret, expects the ${format} format (see --format), verifies the raw body before parsing it, and answers 2xx to types that it does not know, such as relay.test.`;
  if (status >= 500) return `The receiver failed, so look in its log. ${verifying}`;
  return `${verifying} Exempt the route from login and CSRF checks.`;
}
