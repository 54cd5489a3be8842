import type { Target } from "../engine/read-lanes.ts";
import { type Credentials, sizeOfTls } from "../rules/credentials.ts";
import type { Keyring } from "../runtime/keyring.ts";
import { Template } from "../wire/template.ts";

/** A target with what is worked out once for all its attempts. */
export type OpenTarget = Omit<Target, "credentials"> & {
  /** Undefined if this node lacks the encryption key. */
  opened: Credentials | undefined;
  /** What an attempt takes besides its event's data: a copy of any certificates, and the body that a template makes. */
  extraBytes?: (dataBytes: number) => number;
};

export function openTarget({ credentials, ...target }: Target, keyring: Keyring): OpenTarget {
  const opened = openIfPossible(keyring, credentials);
  if (!opened?.tls && !target.template) return { ...target, opened };
  const tlsBytes = sizeOfTls(opened?.tls ?? {});
  const bodyBytes = target.template ? new Template(target.template).cost() : () => 0;
  return { ...target, opened, extraBytes: (dataBytes) => tlsBytes + bodyBytes(dataBytes) };
}

function openIfPossible(keyring: Keyring, sealed: Target["credentials"]): Credentials | undefined {
  try {
    return keyring.open(sealed);
  } catch {
    return undefined;
  }
}
