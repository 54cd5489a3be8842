import type { Target } from "../engine/read-lanes.ts";
import { type Credentials, sizeOfTls } from "../rules/credentials.ts";
import { LIMITS } from "../rules/limits.ts";
import type { Keyring } from "../runtime/keyring.ts";
import { TEMPLATE_CACHE_BYTES } from "../sending/request.ts";
import { Template } from "../wire/template.ts";

/** An account's templates of this size fill half of a sending thread's cache. A larger one may be read anew for every attempt. */
const CACHED_BYTES = TEMPLATE_CACHE_BYTES / 2 / LIMITS.endpointsPerAccount;

/** Reading a byte of a template takes about as long as sending this many. */
const READ_WEIGHT = 8;

/** A target with what is worked out once for all its attempts. */
export type OpenTarget = Omit<Target, "credentials"> & {
  /** Undefined if this node lacks the encryption key. */
  opened: Credentials | undefined;
  /** What an attempt takes besides its event's data: a copy of any certificates, and the body that a template makes. */
  extraBytes?: (dataBytes: number) => number;
  /** The time that an attempt may spend on reading its template, as so many bytes of payload. */
  templateWork?: number;
};

export function openTarget({ credentials, ...target }: Target, keyring: Keyring): OpenTarget {
  const opened = openIfPossible(keyring, credentials);
  if (!opened?.tls && !target.template) return { ...target, opened };
  const tlsBytes = sizeOfTls(opened?.tls ?? {});
  const template = target.template ? new Template(target.template) : undefined;
  const bodyBytes = template?.cost() ?? (() => 0);
  const templateWork = READ_WEIGHT * Math.max(0, (template?.bytes ?? 0) - CACHED_BYTES);
  return { ...target, opened, extraBytes: (dataBytes) => tlsBytes + bodyBytes(dataBytes), templateWork };
}

function openIfPossible(keyring: Keyring, sealed: Target["credentials"]): Credentials | undefined {
  try {
    return keyring.open(sealed);
  } catch {
    return undefined;
  }
}
