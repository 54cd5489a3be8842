import { isIPv6 } from "node:net";
import { MIB } from "../rules/limits.ts";
import type { AttemptError } from "../rules/outcome.ts";
import { TEMPLATED_BYTES } from "../wire/template.ts";

/** Customers read `detail`, so it never quotes Node's messages, which hold resolved addresses. */
export interface Failure {
  error: AttemptError;
  detail: string;
  /** As in Outcome. */
  proxy_fault?: string;
}

/** For where a failure has to travel as an error. */
export class KnownFailure extends Error {
  readonly failure: Failure;

  constructor(failure: Failure) {
    super(failure.detail);
    this.failure = failure;
  }
}

export type Phase = "token" | "dns" | "connect" | "tls" | "wait" | "body";

export const STOPPED: Failure = { error: "internal_error", detail: "Relay stopped during the attempt." };

export const FROZEN: Failure = {
  error: "internal_error",
  detail: "Relay was frozen during the attempt, and could not wait for the answer.",
};

export const REDIRECT: Failure = {
  error: "redirect_not_followed",
  detail: "The receiver answered with a redirect, which is never followed. Use the final URL.",
};

export const NOT_HTTP: Failure = { error: "network_error", detail: "The answer is not valid HTTP." };

export const NO_ROUTE: Failure = {
  error: "host_unreachable",
  detail: "There is no network route to the host.",
};

export const REFUSED: Failure = {
  error: "connection_refused",
  detail: "The host refused the connection. Is the port right?",
};

export const NO_ANSWER_FROM_HOST: Failure = { error: "timeout", detail: "The host did not respond." };

export const TOO_LARGE: Failure = {
  error: "body_too_large",
  detail: `With this event, the template makes a body of more than ${TEMPLATED_BYTES / MIB} MiB. Have it repeat less of the data.`,
};

/** `cause` completes "The proxy cannot be used: …". */
export function proxyFault(cause: string): Failure {
  const detail =
    "Relay's proxy is not working. Deliveries wait for it, and its operator should check Relay's log.";
  return { error: "internal_error", detail, proxy_fault: cause };
}

const OUR_FAULTS: Record<string, string> = {
  EMFILE: "file descriptors",
  ENFILE: "file descriptors",
  ENOBUFS: "network buffers",
  ENOMEM: "memory",
  EADDRNOTAVAIL: "local ports",
  EADDRINUSE: "local ports",
  EAGAIN: "local ports",
};

const UNREACHABLE = new Set(["EHOSTUNREACH", "ENETUNREACH", "EHOSTDOWN", "ENETDOWN", "EAFNOSUPPORT"]);
const RESET = new Set(["ECONNRESET", "ECONNABORTED", "EPIPE"]);

const UNTRUSTED =
  "The certificate is not from a trusted authority, or its chain is incomplete. Serve one from a public authority, with its intermediates, or give the endpoint your own authority in tls.ca.";
const CERTIFICATE_FAULTS: Record<string, string> = {
  CERT_HAS_EXPIRED: "The certificate has expired. Renew it.",
  CERT_NOT_YET_VALID: "The certificate is not valid yet. Check the clock of whatever issued it.",
  DEPTH_ZERO_SELF_SIGNED_CERT:
    "The certificate is self-signed. Serve one from a public authority, or give it to the endpoint in tls.ca.",
  ERR_TLS_CERT_ALTNAME_INVALID:
    "The certificate is for another host name. Serve one that names the host in the URL.",
  SELF_SIGNED_CERT_IN_CHAIN: UNTRUSTED,
  UNABLE_TO_GET_ISSUER_CERT: UNTRUSTED,
  UNABLE_TO_GET_ISSUER_CERT_LOCALLY: UNTRUSTED,
  UNABLE_TO_VERIFY_LEAF_SIGNATURE: UNTRUSTED,
};

export const WANTS_CERTIFICATE =
  "The server asks for a client certificate. Give the endpoint one in tls.cert and tls.key.";

const CHECK_CERTIFICATE = "Check that it trusts its authority, and that tls.cert has the intermediates.";

const HUNG_UP = "The receiver closed the connection without answering.";

/** By OpenSSL's words for the fault. */
const HANDSHAKE_FAULTS: [RegExp, string][] = [
  [/wrong version number|packet length too long/, "The port does not speak TLS. Is it serving plain http?"],
  [
    /alert protocol version|unsupported protocol/,
    "The server's version of TLS is too old. Enable TLS 1.2 or 1.3 on it.",
  ],
  [/alert (certificate required|bad certificate|unknown ca|certificate unknown)/, WANTS_CERTIFICATE],
  [
    /alert certificate (expired|revoked)/,
    "The endpoint's client certificate has expired or been revoked. Renew it.",
  ],
  [
    /alert (handshake failure|insufficient security)/,
    "The server shares no cipher with Relay, or has no certificate for this host name. Enable TLS 1.3, or ECDHE with AES-GCM, for that name.",
  ],
];

const WAITING_FOR: Record<Phase, string> = {
  token: "The OAuth token URL gave no token",
  dns: "The host name was not resolved",
  connect: "No connection was made",
  tls: "The TLS handshake did not finish",
  wait: "No response came",
  body: "The response did not end",
};

export function timedOut(phase: Phase, ms: number): Failure {
  return { error: "timeout", detail: `${WAITING_FOR[phase]} within ${ms / 1000} s.` };
}

export function lookupFailure({ code = "unknown" }: NodeJS.ErrnoException, hostname: string): Failure {
  if (code === "ECANCELLED") return STOPPED;
  let detail = `The DNS lookup of ${hostname} failed (${code}).`;
  if (code === "ENOTFOUND" || code === "ENODATA") detail = `${hostname} has no address in DNS.`;
  if (code === "ETIMEOUT") detail = `The DNS lookup of ${hostname} got no answer.`;
  return ourFault(code) ?? { error: "dns_failed", detail };
}

export function socketFailure(
  cause: NodeJS.ErrnoException,
  phase: Phase,
  { address, hasCipher }: { address: string; hasCipher: boolean },
  hasClientCertificate = false,
): Failure {
  if (cause instanceof KnownFailure) return cause.failure;
  const { code = "unknown", message } = cause;
  // On a machine without IPv6, EADDRNOTAVAIL means that there is no way there, not that ports ran out.
  if (UNREACHABLE.has(code) || (code === "EADDRNOTAVAIL" && isIPv6(address))) return NO_ROUTE;
  const ours = ourFault(code);
  if (ours) return ours;
  if (code === "ECONNREFUSED") return REFUSED;
  if (RESET.has(code)) {
    // Some servers, such as Node's, refuse a certificate with no word of why.
    const hint = ` It may have refused the client certificate. ${CHECK_CERTIFICATE}`;
    return { error: "connection_reset", detail: hasClientCertificate ? HUNG_UP + hint : HUNG_UP };
  }
  if (code === "ETIMEDOUT") return NO_ANSWER_FROM_HOST;
  if (phase === "tls" || code === "EPROTO" || code.startsWith("ERR_SSL_")) {
    // TLS 1.2 has one alert for two causes, and only how far the handshake got tells them apart.
    const detail =
      hasCipher && message.includes("alert handshake failure")
        ? WANTS_CERTIFICATE
        : (CERTIFICATE_FAULTS[code] ?? HANDSHAKE_FAULTS.find(([words]) => words.test(message))?.[1]);
    if (detail === WANTS_CERTIFICATE && hasClientCertificate)
      return {
        error: "tls_error",
        detail: `The server refused the client certificate. ${CHECK_CERTIFICATE}`,
      };
    return { error: "tls_error", detail: detail ?? `The TLS handshake failed (${code}).` };
  }
  return { error: "network_error", detail: `The connection failed (${code}).` };
}

function ourFault(code: string): Failure | undefined {
  const resource = OUR_FAULTS[code];
  return resource
    ? { error: "internal_error", detail: `Relay ran out of ${resource} (${code}).` }
    : undefined;
}
