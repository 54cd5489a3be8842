// A poll endpoint has no URL. Its receiver collects the deliveries, and acknowledges them with a cursor.

import { crc32 } from "node:zlib";
import { padded } from "../wire/secret.ts";
import type { Closure } from "./closures.ts";
import { type Credentials, signingSecrets } from "./credentials.ts";
import { HOUR } from "./duration.ts";
import { base62 } from "./ids.ts";
import { Refusal } from "./refusal.ts";
import { tokenHash } from "./tokens.ts";

export const ENDPOINT_KINDS = ["push", "poll"] as const;
export type EndpointKind = (typeof ENDPOINT_KINDS)[number];

/** What is stored as a poll endpoint's URL. */
export const NO_URL = "";

export function kindOf({ url }: { url: string }): EndpointKind {
  return url === NO_URL ? "poll" : "push";
}

/** What becomes of a delivery that leaves a poll endpoint's queue. */
export type Ending = Closure | "acknowledged";

/** A delivery that has gone unacknowledged for this long counts as a failure of its endpoint. */
export const UNCOLLECTED_MS = HOUR;

/**
 * The last delivery of a page. Its turn says how far the page went. Its id shows whether the turn still means that:
 * a store that was restored from a backup gives the same turns out again, to deliveries that nobody has seen.
 */
export interface Cursor {
  turn: number;
  id: string;
}

/** It acknowledges nothing. */
export const START: Cursor = { turn: 0, id: "" };

/** The checksum tells a cursor that was cut short, or is another endpoint's. */
export function writeCursor(endpointId: string, { turn, id }: Cursor): string {
  return `${turn}.${id}.${base62(crc32(`${endpointId} ${turn} ${id}`), 6)}`;
}

export function readCursor(endpointId: string, text: string): Cursor {
  const [, turn, id = ""] = /^(\d+)\.(\w*)\./.exec(text) ?? [];
  const cursor = { turn: Number(turn), id };
  if (writeCursor(endpointId, cursor) === text) return cursor;
  const message =
    "cursor must be the cursor of an earlier poll of this endpoint. Leave it out to begin at the oldest event.";
  throw new Refusal("invalid_request", message, "cursor");
}

/** Whether a token is a secret of the endpoint's. Hashes are compared, so the time taken tells nothing of them. */
export function opensPoll(credentials: Credentials, hash: string | undefined, now: number): boolean {
  const spellings = signingSecrets(credentials, now).flatMap((secret) => [secret, padded(secret)]);
  return spellings.some((secret) => tokenHash(secret) === hash);
}

/** The same for an endpoint that does not exist or is not polled, so that a stranger learns nothing. */
export function wrongPollSecret(): Refusal {
  const message =
    "This is not the secret of a poll endpoint with that id. Send the endpoint's own secret, which starts with whsec_, and check that it has not been rotated.";
  return new Refusal("unauthorized", message);
}
