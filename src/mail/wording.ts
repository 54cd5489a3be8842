import type { EndpointMail, LeakMail, MailedNotice } from "../rules/notices.ts";

export interface Wording {
  subject: string;
  /** What happened. */
  paragraphs: string[];
  /** What to do, in order. */
  steps: string[];
}

const NOT_HELD = "Its queued deliveries were closed, and new events are not sent to it or held for it.";
const RECOVER = "Re-enable the endpoint, then replay the failed deliveries and the events that it missed.";

/** What a mail says differently of a poll endpoint, which has no domain and no attempts to look at. */
type Names = ReturnType<typeof namesOf>;

function namesOf({ domain, endpoint_id }: EndpointMail) {
  return domain === null
    ? { target: endpoint_id, place: endpoint_id, isPolled: true, takeOver: "rotate the endpoint's secret" }
    : {
        target: domain,
        place: `at ${domain}`,
        isPolled: false,
        takeOver: "edit the endpoint's URL or event types",
      };
}

const POLL_AGAIN =
  "Check that your program polls the endpoint, and passes each answer's cursor to the next poll.";

const WORDINGS: Record<EndpointMail["reason"], (notice: EndpointMail & Names) => Wording> = {
  warning: ({ target, place, isPolled, at, failing_since, disabled_from }) => ({
    subject: `Webhooks to ${target} are failing`,
    paragraphs: [
      isPolled
        ? `Events are waiting at your poll endpoint ${place}, and none has been acknowledged since ${date(failing_since ?? at)}.`
        : `Every webhook to your endpoint ${place} has failed since ${date(failing_since ?? at)}, most recently on ${date(at)}.`,
      `If it is still failing on ${date(disabled_from ?? at)}, it will be disabled.`,
    ],
    steps: [
      isPolled ? POLL_AGAIN : "Look at the endpoint's latest deliveries to see the error.",
      "Fix the receiver. One success ends the countdown.",
    ],
  }),

  failing: ({ place, isPolled, at, failing_since }) => ({
    subject: `Your webhook endpoint ${place} was disabled`,
    paragraphs: [
      `Your endpoint ${place} was disabled on ${date(at)}, because it had been failing since ${date(failing_since ?? at)}.`,
      NOT_HELD,
    ],
    steps: [
      isPolled
        ? POLL_AGAIN
        : "Look at the endpoint's latest deliveries to see the error, and fix the receiver.",
      RECOVER,
    ],
  }),

  gone: ({ place, at }) => ({
    subject: `Your webhook endpoint ${place} was disabled`,
    paragraphs: [
      `Your endpoint ${place} was disabled on ${date(at)}, because it answered 410 Gone, which asks for no more webhooks.`,
      NOT_HELD,
    ],
    steps: ["If you meant that, delete the endpoint. If not, fix the receiver.", RECOVER],
  }),

  emergency_key_rotation: ({ place, isPolled, takeOver, at }) => ({
    subject: `Check your webhook endpoint ${place}: its API key was stopped`,
    paragraphs: [
      `Your endpoint ${place} was disabled on ${date(at)} in an emergency key rotation: the API key that subscribed it was stopped, or was found in public.`,
      NOT_HELD,
    ],
    steps: [
      isPolled
        ? "Anyone with the key could have made this poll endpoint, or taken its secret. Delete it if it is not yours."
        : "Check the endpoint's URL, since anyone with the key could have set it. Delete the endpoint if it is not yours.",
      "Rotate the signing secrets of all the endpoints that the key could read.",
      `If the key was revoked, ${takeOver} as a member or with another key, to take it over. Until then nothing is sent.`,
      RECOVER,
    ],
  }),

  subscriber_access_lost: ({ target, place, takeOver, at }) => ({
    subject: `Some webhooks to ${target} are no longer sent`,
    paragraphs: [
      `Since ${date(at)}, deliveries to your endpoint ${place} are being closed unsent, because the API key or member that subscribed it has lost access to those events.`,
    ],
    steps: [
      `Give the access back, or have someone who has it ${takeOver}. In the dashboard, Repair does that.`,
      "Replay the failed deliveries.",
    ],
  }),
};

function leakWording({ name, hint, at }: LeakMail): Wording {
  return {
    subject: `Your API key that ends in ${hint} was found in public, and revoked`,
    paragraphs: [
      `GitHub found a secret of your API key ${name ? `"${name}" ` : ""}in a public place. The key was revoked on ${date(at)}, and every call with it is now refused.`,
    ],
    steps: [
      "Create a new key, and put it wherever the old one was used.",
      "Look through your webhook endpoints for any that are not yours. Those that this key subscribed are disabled.",
      "If the key could manage endpoints, rotate their signing secrets, since it could read them.",
    ],
  };
}

export function wordingOf(notice: MailedNotice): Wording {
  if (notice.reason === "key_leaked") return leakWording(notice);
  return WORDINGS[notice.reason]({ ...notice, ...namesOf(notice) });
}

/** Such as `2026-01-31 09:00 UTC`, which reads the same in every country. */
function date(time: number): string {
  return `${new Date(time).toISOString().slice(0, 16).replace("T", " ")} UTC`;
}
