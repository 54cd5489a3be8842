// A debugging page often quotes the request's headers. The log keeps answers in the clear, for readers who may not see those.

import type { Outcome } from "../rules/outcome.ts";
import { basicAuthorization, type WebhookRequest } from "./request.ts";

/** In JSON, HTML or a URL, these characters need no escape. A shorter word gives little away. */
const WORD = /[\w-]{8,}/g;
const PIECE = 8;

/** No longer than a word, so the body does not grow. */
const HIDDEN = "[hidden]";

const NOT_SECRET = /^(user-agent|content-type)$/i;

/**
 * Hides each word of the answer that holds a piece of the request's write-only headers. It goes by pieces because a
 * quoted value may be cut short, or run on from an escape such as %20.
 */
export function withoutEcho(
  outcome: Outcome,
  { headers, auth }: Pick<WebhookRequest, "headers" | "auth">,
  token: string | undefined,
): Outcome {
  if (!(headers || auth)) return outcome;
  const own = Object.entries(headers ?? {}).flatMap(([name, value]) => (NOT_SECRET.test(name) ? [] : value));
  const basic =
    auth?.type === "basic" ? [basicAuthorization(auth.username, auth.password), auth.password] : [];
  let sent: Set<string> | undefined;
  const hide = (word: string) => {
    sent ??= piecesOf([...own, ...basic, token].join(" "));
    for (let at = 0; at + PIECE <= word.length; at++) if (sent.has(word.slice(at, at + PIECE))) return HIDDEN;
    return word;
  };
  const [response_body = null, location = null] = [outcome.response_body, outcome.location].map((text) =>
    text?.replace(WORD, hide),
  );
  return { ...outcome, response_body, location };
}

function piecesOf(text: string): Set<string> {
  const pieces = new Set<string>();
  for (const word of text.match(WORD) ?? [])
    for (let at = 0; at + PIECE <= word.length; at += PIECE) pieces.add(word.slice(at, at + PIECE));
  return pieces;
}
