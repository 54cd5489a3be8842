import type { PolicyError } from "./outcome.ts";

export type RefusalCode =
  | "invalid_request"
  | "unauthorized"
  | "permission_missing"
  | "plan_feature_unavailable"
  | "resource_not_found"
  | "conflict"
  | "payload_too_large"
  | "rate_limited"
  | "unavailable"
  | PolicyError;

/** A refusal as plain data, which is how the API shows it and how it crosses a thread. */
export interface Reason {
  code: RefusalCode;
  /** Says what to do. */
  message: string;
  param: string | null;
}

/** An answer of "no" that the caller should see, as opposed to a fault in Relay. */
export class Refusal extends Error {
  readonly code: RefusalCode;
  readonly param: string | null;

  constructor(code: RefusalCode, message: string, param: string | null = null, cause?: unknown) {
    super(message, { cause });
    this.code = code;
    this.param = param;
  }

  static from({ code, message, param }: Reason, cause?: unknown): Refusal {
    return new Refusal(code, message, param, cause);
  }

  get reason(): Reason {
    return { code: this.code, message: this.message, param: this.param };
  }
}

export function notFound(what: string, param?: string): Refusal {
  return new Refusal(
    "resource_not_found",
    `No such ${what}. Check the id, and the account it belongs to.`,
    param,
  );
}

const STORAGE_UNAVAILABLE = "Relay cannot use its storage just now. Try again shortly.";

export function storageUnavailable(cause: unknown): Refusal {
  return new Refusal("unavailable", STORAGE_UNAVAILABLE, null, cause);
}

/** A transaction gave up waiting for a lock. Storage itself is well, and other accounts' work can go on. */
export class Contention extends Refusal {
  constructor(cause: unknown) {
    super("unavailable", STORAGE_UNAVAILABLE, null, cause);
  }
}

/** Whether the same call may well succeed later, as opposed to a fault in Relay or a refusal of the input. */
export function isOutage(error: unknown): boolean {
  return error instanceof Refusal && error.code === "unavailable";
}

export function endpointDisabled(): Refusal {
  return new Refusal("conflict", "The endpoint is disabled. Re-enable it first.", "status");
}

export function missingDefaultProfile(name: string): Refusal {
  return new Refusal(
    "conflict",
    `New endpoints get the profile "${name}" (RELAY_PROFILE), which does not exist yet. The operator can define it with PUT /admin/v1/profiles/${name}.`,
  );
}
