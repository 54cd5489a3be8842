import { generateKeyPairSync, sign } from "node:crypto";
import type { Api } from "../support/api.ts";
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

export function report(relay: Api, tokens: string[], { id, privateKey }: Signer) {
  // Indented, so that only the raw bytes verify.
  const matches = tokens.map((token) => ({ token, type: "relay_api_key", url: "", source: "content" }));
  const body = JSON.stringify(matches, null, 2);
  const headers = {
    "Github-Public-Key-Identifier": id,
    "Github-Public-Key-Signature": sign("sha256", Buffer.from(body), privateKey).toString("base64"),
  };
  return relay.request("POST", "/hooks/github/secret-scanning", { key: null, body, headers });
}
