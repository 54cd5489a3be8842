// Checks an endpoint's `tls` on save, so that a mistake is a message now and not three days of failed handshakes.

import { createPrivateKey, type KeyObject, X509Certificate } from "node:crypto";
import { createSecureContext } from "node:tls";
import type { Certificate, Certificates, Pems } from "./credentials.ts";
import { MINUTE } from "./duration.ts";
import { Refusal } from "./refusal.ts";

const MOST_CERTIFICATES = 10;

/** A handshake signs with the key, in a thread that all accounts share. With 8,192 bits that takes some 50 ms. */
const RSA_BITS = { least: 2048, most: 4096 };

/** A certificate that was issued a moment ago may be ahead of this node's clock. */
const SKEW_MS = 5 * MINUTE;

const BLOCK = /-----BEGIN ([A-Z\d ]+)-----(.*?)-----END \1-----/gs;

/** Gives tidy PEM and what may be shown of it, or throws a Refusal. */
export function checkPems({ ca, cert, key }: Pems, now: number): { pems: Pems; certificates: Certificates } {
  if (cert !== undefined && key === undefined) refuse("key", "is required with tls.cert");
  if (key !== undefined && cert === undefined) refuse("cert", "is required with tls.key");
  if (ca === undefined && cert === undefined) {
    const message = "tls needs ca, or cert and key, or all three. Send null to remove it.";
    throw new Refusal("invalid_request", message, "tls");
  }

  const authorities = ca === undefined ? [] : certificatesIn(ca, "ca", now);
  const privateKey = key === undefined ? undefined : keyIn(key);
  const chain =
    cert !== undefined && privateKey ? chainFor(privateKey, certificatesIn(cert, "cert", now)) : [];
  const pems = {
    ca: authorities.join("") || undefined,
    cert: chain.join("") || undefined,
    key: privateKey?.export({ type: "pkcs8", format: "pem" }).toString(),
  };
  try {
    createSecureContext(pems);
  } catch (error) {
    refuse("cert", `cannot be used for TLS: ${(error as { reason?: string }).reason}`);
  }
  return { pems, certificates: { ca: authorities.map(shown), cert: chain[0] ? shown(chain[0]) : null } };
}

/** A paste, a variable or a Windows editor changes only the line breaks, so these are made anew. */
function blocksIn(text: string, label: RegExp): string[] {
  return [...text.matchAll(BLOCK)]
    .filter(([, name = ""]) => label.test(name))
    .map(([, name, body = ""]) => {
      const base64 = body.replace(/\\[rn]|\s/g, "").replace(/.{1,64}/g, "$&\n");
      return `-----BEGIN ${name}-----\n${base64}-----END ${name}-----\n`;
    });
}

function certificatesIn(text: string, field: "ca" | "cert", now: number): X509Certificate[] {
  const blocks = blocksIn(text, /^CERTIFICATE$/);
  if (blocks.length === 0 || blocks.length < text.split("BEGIN CERTIFICATE-").length - 1)
    refuse(field, "must be in PEM, whole from -----BEGIN CERTIFICATE----- to -----END CERTIFICATE-----");
  if (blocks.length > MOST_CERTIFICATES) refuse(field, `can have at most ${MOST_CERTIFICATES} certificates`);
  return blocks.map((block) => {
    const certificate = parsed(field, () => new X509Certificate(block));
    const { subject, expires_at } = parsed(field, () => shown(certificate));
    if (Date.parse(expires_at) < now)
      refuse(
        field,
        `has a certificate that expired at ${expires_at} (${subject}). Renew it, or leave it out`,
      );
    if (Date.parse(certificate.validFrom) > now + SKEW_MS)
      refuse(field, `has a certificate that is not valid before ${certificate.validFrom} (${subject})`);
    return certificate;
  });
}

function keyIn(text: string): KeyObject {
  if (/BEGIN ENCRYPTED |Proc-Type: 4,ENCRYPTED/.test(text))
    refuse("key", "has a passphrase. Remove it with: openssl pkey -in encrypted.key -out plain.key");
  const [block, ...others] = blocksIn(text, /PRIVATE KEY$/);
  if (!block || others.length > 0)
    refuse(
      "key",
      "must be one key in PEM, whole from -----BEGIN PRIVATE KEY----- to -----END PRIVATE KEY-----",
    );
  const key = parsed("key", () => createPrivateKey(block));
  const bits = key.asymmetricKeyDetails?.modulusLength ?? RSA_BITS.least;
  if (bits < RSA_BITS.least || bits > RSA_BITS.most)
    refuse("key", `has ${bits} bits. An RSA key must have ${RSA_BITS.least} to ${RSA_BITS.most}`);
  return key;
}

/** TLS wants the key's own certificate first, and some tools write it last. */
function chainFor(key: KeyObject, certificates: X509Certificate[]): X509Certificate[] {
  const own = certificates.find((certificate) => certificate.checkPrivateKey(key));
  if (!own) refuse("key", "does not match the certificate in tls.cert");
  return [own, ...certificates.filter((certificate) => certificate !== own)];
}

function shown({ subject, subjectAltName, validTo }: X509Certificate): Certificate {
  const name = (subject || subjectAltName || "").replaceAll("\n", ", ");
  return { subject: name.slice(0, 500).toWellFormed(), expires_at: new Date(validTo).toISOString() };
}

function parsed<T>(field: keyof Pems, parse: () => T): T {
  try {
    return parse();
  } catch {
    return refuse(field, "is damaged. Check that it was copied whole");
  }
}

function refuse(field: keyof Pems, problem: string): never {
  throw new Refusal("invalid_request", `tls.${field} ${problem}.`, `tls.${field}`);
}
