import type { Target } from "../engine/read-lanes.ts";
import type { Credentials } from "../rules/credentials.ts";
import type { Keyring } from "../runtime/keyring.ts";
import { costOf } from "../wire/template.ts";

/** A target with what is worked out once for all its attempts. */
export type OpenTarget = Target & {
  /** Undefined if this node lacks the encryption key. */
  opened: Credentials | undefined;
  /** With a template: the bytes that an attempt can take, by the size of its event's data. */
  templatedBytes?: (dataBytes: number) => number;
};

export function openTarget(target: Target, keyring: Keyring): OpenTarget {
  const templatedBytes = target.template ? costOf(target.template) : undefined;
  try {
    return { ...target, templatedBytes, opened: keyring.open(target.credentials) };
  } catch {
    return { ...target, templatedBytes, opened: undefined };
  }
}
