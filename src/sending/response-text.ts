import { StringDecoder } from "node:string_decoder";
import { MIMEType } from "node:util";
import { LIMITS } from "../rules/limits.ts";

/** Enough of a body to fill the log's share, also in a charset with two bytes a letter, and to know if there is more. */
export const BYTES_NEEDED = 2 * LIMITS.responseBytes + 8;

/** The start of a response body, as text that both databases can store. */
export function responseText(bytes: Buffer, contentType = "text/plain"): { text: string; isCut: boolean } {
  if (bytes.length === 0) return { text: "", isCut: false };
  // As a stream, a character that is cut in two is left out. Node 20 also reads Windows-1252 rightly only then.
  const text = decoderFor(contentType)
    .decode(bytes.subarray(0, BYTES_NEEDED), { stream: true })
    .replaceAll("\0", "\uFFFD");
  if (Buffer.byteLength(text) <= LIMITS.responseBytes) return { text, isCut: bytes.length > BYTES_NEEDED };
  return {
    text: new StringDecoder().write(Buffer.from(text).subarray(0, LIMITS.responseBytes)),
    isCut: true,
  };
}

function decoderFor(contentType: string) {
  try {
    return new TextDecoder(new MIMEType(contentType).params.get("charset") ?? undefined);
  } catch {
    // The receiver's header is malformed, or names a charset that does not exist.
    return new TextDecoder();
  }
}
