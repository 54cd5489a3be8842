// A receiver's side of each scheme. It uses none of Relay's code, which could change along with the sender,
// and no library, since those refuse a timestamp as old as a sample's.

import { createHmac, createPublicKey, verify } from "node:crypto";
import type { Received } from "../support/receiver.ts";
import type { Scheme } from "./sample.ts";

export const DESCRIBED_FORMAT = {
  signed: "{timestamp}:{body}",
  encoding: "hex",
  headers: { "X-Signature": "sha256={signature}", "X-Time": "{timestamp}", "X-Event-Id": "{event_id}" },
};

export function eventIdOf({ headers }: Received): string | undefined {
  return headers["webhook-id"] ?? headers["relay-event-id"] ?? headers["x-event-id"];
}

export function isSigned({ headers, text }: Received, scheme: Scheme, secret: string): boolean {
  if (scheme === "described") {
    return headers["x-signature"] === `sha256=${hmac(secret, `${headers["x-time"]}:${text}`, "hex")}`;
  }
  if (scheme === "relay") {
    const [time = "", ...signatures] = headers["relay-signature"]?.split(",") ?? [];
    return signatures.includes(`v1=${hmac(secret, `${time.replace("t=", "")}.${text}`, "hex")}`);
  }

  const content = `${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${text}`;
  const signatures = headers["webhook-signature"]?.split(" ") ?? [];
  const bytes = Buffer.from(secret.replace(/^wh(sec|pk)_/, ""), "base64");
  if (scheme === "standard") return signatures.includes(`v1,${hmac(bytes, content, "base64")}`);

  const jwk = { kty: "OKP", crv: "Ed25519", x: bytes.toString("base64url") };
  const key = createPublicKey({ key: jwk, format: "jwk" });
  return signatures.some((signature) =>
    verify(null, Buffer.from(content), key, Buffer.from(signature.replace("v1a,", ""), "base64")),
  );
}

function hmac(key: string | Buffer, content: string, encoding: "hex" | "base64"): string {
  return createHmac("sha256", key).update(content).digest(encoding);
}
