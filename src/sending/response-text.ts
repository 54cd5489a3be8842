import { StringDecoder } from "node:string_decoder";
import { MIMEType } from "node:util";

export const BODY_LIMIT = 2048;

/** The start of a response body, as text that both databases can store. */
export function responseText(bytes: Buffer, contentType = "text/plain"): string {
  if (bytes.length === 0) return "";
  // As a stream, a character that is cut in two is left out. Node 20 also reads Windows-1252 rightly only then.
  const text = decoderFor(contentType)
    .decode(bytes.subarray(0, 2 * BODY_LIMIT + 8), { stream: true })
    .replaceAll("\0", "\uFFFD");
  if (Buffer.byteLength(text) <= BODY_LIMIT) return text;
  return new StringDecoder().write(Buffer.from(text).subarray(0, BODY_LIMIT));
}

function decoderFor(contentType: string) {
  try {
    return new TextDecoder(new MIMEType(contentType).params.get("charset") ?? undefined);
  } catch {
    // The receiver's header is malformed, or names a charset that does not exist.
    return new TextDecoder();
  }
}
