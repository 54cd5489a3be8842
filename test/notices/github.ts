import { generateKeyPairSync } from "node:crypto";
import type { Reply } from "../support/receiver.ts";

/** One of the keys with which GitHub signs its reports. */
export const signer = (id: string) => ({ id, ...generateKeyPairSync("ec", { namedCurve: "P-256" }) });
export type Signer = ReturnType<typeof signer>;

/** GitHub's list of public keys, with this one in it. */
export function listing({ id, publicKey }: Signer): Reply {
  const key = publicKey.export({ type: "spki", format: "pem" });
  return {
    status: 200,
    body: JSON.stringify({ public_keys: [{ key_identifier: id, key, is_current: true }] }),
  };
}
