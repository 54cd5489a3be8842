// Both lookups run on every call, so that a removal or a change of modules holds at once on every node.

import type { Caller } from "../rules/access.ts";
import { ALL_MODULES, keyModules } from "../rules/modules.ts";
import { findKeyBySecret } from "../store/access/api-keys.ts";
import { findSignIn } from "../store/access/sign-ins.ts";
import type { Db } from "../store/db.ts";

export async function keyCaller(db: Db, hash: string, now: number) {
  const key = await findKeyBySecret(db, hash, now);
  if (!key) return undefined;
  const { id, account, scopes } = key;
  const caller: Caller = {
    kind: "api_key",
    account,
    modules: keyModules(scopes, key.modules),
    webhooks: (["write", "read"] as const).find((level) => scopes.includes(`webhooks:${level}`)) ?? "none",
    readOnly: false,
    member: { id: key.member, role: key.role },
    credential: { id, hash },
  };
  return { caller, apiAccess: key.api_access };
}

export async function signInCaller(db: Db, hash: string, now: number): Promise<Caller | undefined> {
  const signIn = await findSignIn(db, hash, now);
  if (!signIn) return undefined;
  const { account, member, role, modules } = signIn;
  const shared = {
    account,
    webhooks: "write",
    readOnly: signIn.read_only,
    credential: { id: hash, hash },
  } as const;
  if (account === null) {
    const staff = { name: signIn.staff, role: signIn.staff_role ?? "admin" };
    return {
      ...shared,
      kind: "operator",
      modules: ALL_MODULES,
      staff,
      adminKey: signIn.admin_key ?? undefined,
    };
  }
  if (member === null) return { ...shared, kind: "account", modules: ALL_MODULES };
  return role && modules ? { ...shared, kind: "member", modules, member: { id: member, role } } : undefined;
}
