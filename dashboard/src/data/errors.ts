import { RelayError } from "../../../src/client/index.ts";

/** The client's words for these are for a developer, and name Relay, which a customer may never have heard of. */
const IN_PLAIN_WORDS: Record<string, string> = {
  connection_failed: "Could not reach the server. Check your connection and try again.",
  unexpected_answer: "The server is not answering properly. Try again in a moment.",
};

export function messageOf(error: Error): string {
  return (error instanceof RelayError && IN_PLAIN_WORDS[error.code]) || error.message;
}
