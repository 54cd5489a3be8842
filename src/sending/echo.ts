// A debugging page often quotes the request's headers. The log keeps answers in the clear, for readers who may not see those.

import type { Outcome } from "../rules/outcome.ts";
import { basicAuthorization, type WebhookRequest } from "./request.ts";

/** Whether the page is JSON or HTML, these characters need no escape. A shorter word gives little away. */
const WORD = /[\w-]{8,}/g;

/** No longer than a word, so the body does not grow. */
const HIDDEN = "[hidden]";

const NOT_SECRET = /^(user-agent|content-type)$/i;

/** Hides each word of the answer that is also in the request's write-only headers. */
export function withoutEcho(
  outcome: Outcome,
  { headers, auth }: Pick<WebhookRequest, "headers" | "auth">,
  token: string | undefined,
): Outcome {
  const body = outcome.response_body;
  if (!(headers || auth) || !body || body.search(WORD) < 0) return outcome;
  const own = Object.entries(headers ?? {}).flatMap(([name, value]) => (NOT_SECRET.test(name) ? [] : value));
  const basic =
    auth?.type === "basic" ? [basicAuthorization(auth.username, auth.password), auth.password] : [];
  const sent = [...own, ...basic, token].join(" ");
  const words = new Set(sent.match(WORD));
  const response_body = body.replace(WORD, (word, at: number) => {
    const isCutShort = outcome.response_truncated && at + word.length === body.length;
    return (isCutShort ? sent.includes(word) : words.has(word)) ? HIDDEN : word;
  });
  return { ...outcome, response_body };
}
