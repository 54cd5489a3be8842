import { createHmac } from "node:crypto";
import { decodeSecret } from "./secret.ts";

/** What a signature covers. */
export interface Signed {
  /** The event's. The `relay` format leaves it out. */
  id: string;
  /** The attempt's time in Unix seconds, as the header has it. */
  timestamp: string;
  body: Uint8Array | string;
}

/** One signature in each format, without the `v1` before it. Sending and verifying both use these. */
export const SIGN = {
  standard: (secret: string, { id, timestamp, body }: Signed) =>
    hmac(decodeSecret(secret), `${id}.${timestamp}.`, body).toString("base64"),
  relay: (secret: string, { timestamp, body }: Signed) => hmac(secret, `${timestamp}.`, body).toString("hex"),
};

function hmac(key: Buffer | string, prefix: string, body: Signed["body"]): Buffer {
  return createHmac("sha256", key).update(prefix).update(body).digest();
}
