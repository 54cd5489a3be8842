// Asymmetric signatures of the `standard` format. The private key never leaves Relay.

import {
  createHash,
  createPrivateKey,
  createPublicKey,
  generateKeyPairSync,
  type KeyObject,
  sign,
  verify,
} from "node:crypto";
import type { Signed } from "./signature.ts";

const PRIVATE = "whsk_";
const PUBLIC = "whpk_";
const CURVE = { kty: "OKP", crv: "Ed25519" };

/** The 32 bytes of the seed, then the 32 of the public key. */
export function generatePrivateKey(): string {
  const { d = "", x = "" } = generateKeyPairSync("ed25519").privateKey.export({ format: "jwk" });
  return (
    PRIVATE + Buffer.concat([Buffer.from(d, "base64url"), Buffer.from(x, "base64url")]).toString("base64")
  );
}

export function publicKeyOf(privateKey: string): string {
  return PUBLIC + bytesOf(privateKey).toString("base64", 32);
}

/** Whether it is meant as one, even if it is damaged. */
export function isPublicKey(text: string): boolean {
  return text.startsWith(PUBLIC);
}

export function publicKeyProblem(key: string): string | undefined {
  if (/^whpk_[A-Za-z0-9+/]{43}=?$/.test(key)) return undefined;
  return `A public key is ${PUBLIC} and then the base64 of 32 bytes. Check that it was copied whole.`;
}

export function importPrivateKey(privateKey: string): KeyObject {
  const bytes = bytesOf(privateKey);
  const jwk = { ...CURVE, d: bytes.toString("base64url", 0, 32), x: bytes.toString("base64url", 32) };
  return createPrivateKey({ key: jwk, format: "jwk" });
}

/**
 * The header's entries for one key. Standard Webhooks has two schemes, and a verifier knows one or the
 * other: `v1a` signs the content itself, and `v2a` signs its hash, with the endpoint's id in front.
 */
export function signEd25519(key: KeyObject, endpointId: string, signed: Signed): string {
  const content = contentOf(signed);
  const digest = createHash("sha256").update(`${endpointId}.`).update(content).digest();
  return `v1a,${sign(null, content, key).toString("base64")} v2a,${sign(null, digest, key).toString("base64")}`;
}

export function verifyEd25519(publicKey: string, signed: Signed, signature: string): boolean {
  const key = createPublicKey({
    key: { ...CURVE, x: bytesOf(publicKey).toString("base64url") },
    format: "jwk",
  });
  return verify(null, contentOf(signed), key, Buffer.from(signature, "base64"));
}

function bytesOf(key: string): Buffer {
  return Buffer.from(key.slice(PRIVATE.length), "base64");
}

function contentOf({ id, timestamp, body }: Signed): Buffer {
  return Buffer.concat([Buffer.from(`${id}.${timestamp}.`), Buffer.from(body)]);
}
