import { RelayError } from "../../../src/client/index.ts";

/** The client's words for these are for a developer, and name Relay, which a customer may never have heard of. */
const IN_PLAIN_WORDS: Record<string, string> = {
  connection_failed: "Could not reach the server. Check your connection and try again.",
  unexpected_answer: "The server is not answering properly. Try again in a moment.",
};

export const isMissing = (error: Error | null) => error instanceof RelayError && error.status === 404;

/** For `catch`, where it is no fault that the thing does not exist. */
export const unlessMissing = (error: Error) => (isMissing(error) ? undefined : Promise.reject(error));

/** A try whose answer was lost did get through, and this one asks for something else. */
export const wasDoneBefore = (error: Error) =>
  error instanceof RelayError && error.param === "Idempotency-Key";

export function messageOf(error: Error): string {
  if (wasDoneBefore(error))
    return "Your earlier try got through after all. Look at its result before you try again.";
  return (error instanceof RelayError && IN_PLAIN_WORDS[error.code]) || error.message;
}
