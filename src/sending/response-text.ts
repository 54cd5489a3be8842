import { StringDecoder } from "node:string_decoder";

export const BODY_LIMIT = 2048;

/** The start of a response body, as text that both databases can store. */
export function responseText(chunks: Buffer[]): string {
  if (chunks.length === 0) return "";
  // A little over, so that a character that straddles the limit is dropped below instead of garbled.
  const text = Buffer.concat(chunks)
    .toString("utf8", 0, BODY_LIMIT + 3)
    .replaceAll("\0", "\uFFFD");
  if (Buffer.byteLength(text) <= BODY_LIMIT) return text;
  return new StringDecoder().write(Buffer.from(text).subarray(0, BODY_LIMIT));
}
