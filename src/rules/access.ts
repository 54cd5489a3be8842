import type { Modules } from "./modules.ts";
import type { Role } from "./profiles.ts";
import { Refusal } from "./refusal.ts";

/**
 * What a route asks of its caller. `endpoint:…` also looks up the endpoint in its path, and checks its
 * modules. `github` takes GitHub's signature instead of a key.
 */
export type Permission =
  | "none"
  | "github"
  | "signed_in"
  | "publish"
  | "metrics"
  | "operator"
  | "webhooks:read"
  | "webhooks:write"
  | "endpoint:read"
  | "endpoint:write"
  | "api_keys";

/** Who is calling, as of this request. */
export interface Caller {
  /** `account` is a dashboard sign-in for a whole account, and `member` one for a member. */
  kind: "anonymous" | "publisher" | "monitor" | "operator" | "account" | "member" | "api_key";
  /** The only account that a customer can see. */
  account: string | null;
  modules: Modules;
  /** Everyone but an API key has `webhooks:write`. */
  webhooks: "none" | "read" | "write";
  readOnly: boolean;
  member?: { id: string; role: Role };
  /** The API key or sign-in, and the hash of the secret that was presented. */
  credential?: { id: string; hash: string };
  /** For the operator: the hash of the admin key that is calling, or that the sign-in came from. */
  adminKey?: string;
}

export function needsKey(permission: Permission): boolean {
  return permission !== "none" && permission !== "github";
}

/** Throws unless this kind of caller may use a route at all. */
export function checkCaller(caller: Caller, permission: Permission): void {
  if (caller.kind === "publisher" && permission !== "publish") {
    throw missing("The publish key can only publish. Use the admin key.");
  }
  if (caller.kind === "monitor" && permission !== "metrics") {
    throw missing("The metrics key can only read /metrics. Use the admin key.");
  }
  if (caller.credential && permission === "metrics") {
    throw missing("Only the metrics key and the admin key can read /metrics.");
  }
  if (caller.account !== null && (permission === "operator" || permission === "publish")) {
    throw missing("Only the operator can use /admin/v1. A customer's routes are under /public/v1.");
  }
  if (caller.kind === "api_key" && permission === "api_keys") {
    throw missing("An API key cannot manage keys. Use the dashboard.");
  }
}

/** Throws unless the caller's scopes, and a read-only sign-in, allow the call. */
export function checkScope(caller: Caller, permission: Permission, method: string): void {
  if (!needsKey(permission) || permission === "signed_in") return;
  const needs = permission.endsWith(":write") ? "write" : "read";
  if (caller.readOnly && (needs === "write" || method !== "GET")) {
    throw missing("This sign-in is read-only. Ask for a link that allows changes.");
  }
  if (caller.webhooks !== "write" && caller.webhooks !== needs) {
    throw missing(`This key lacks the scope webhooks:${needs}. Create a key that has it.`);
  }
}

export function moduleMissing(module: string): Refusal {
  const what = module === "*" ? "every module (*:read)" : `the module "${module}" (${module}:read)`;
  return missing(`This needs read access to ${what}, because the endpoint's event types reach it.`);
}

export function planWithoutApi(): Refusal {
  return new Refusal(
    "plan_feature_unavailable",
    "This account's plan does not include the API. Upgrade the plan.",
  );
}

export function missing(message: string, param?: string): Refusal {
  return new Refusal("permission_missing", message, param);
}
