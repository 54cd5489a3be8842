// Both lookups run on every call, so that a removal or a change of modules holds at once on every node.

import type { Caller } from "../../rules/access.ts";
import { ALL_MODULES, keyModules } from "../../rules/modules.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { Db } from "../db.ts";

export async function keyCaller(db: Db, hash: string, now: number) {
  const key = await db.sql
    .selectFrom("key_secrets")
    .innerJoin("api_keys as key", "key.id", "key_secrets.key_id")
    .innerJoin("members", (join) =>
      join.onRef("members.account", "=", "key.account").onRef("members.id", "=", "key.member"),
    )
    .innerJoin("accounts", "accounts.id", "key.account")
    .select(["key.id", "key.account", "key.member", "scopes", "role", "modules", "api_access"])
    .where("hash", "=", hash)
    .where((eb) => eb("expires_at", "is", null).or("expires_at", ">", now))
    .executeTakeFirst();
  if (!key) return undefined;
  const { id, account, scopes } = key;
  const caller: Caller = {
    kind: "api_key",
    account,
    modules: keyModules(scopes, key.modules),
    webhooks: scopes.includes("webhooks:write")
      ? "write"
      : scopes.includes("webhooks:read")
        ? "read"
        : "none",
    readOnly: false,
    member: { id: key.member, role: key.role },
    credential: { id, hash },
  };
  return { caller, apiAccess: key.api_access };
}

export async function signInCaller(db: Db, hash: string, now: number): Promise<Caller | undefined> {
  const signIn = await db.sql
    .selectFrom("sign_ins")
    .leftJoin("members", (join) =>
      join.onRef("members.account", "=", "sign_ins.account").onRef("members.id", "=", "sign_ins.member"),
    )
    .select(["sign_ins.account", "member", "read_only", "admin_key", "role", "modules"])
    .where("hash", "=", hash)
    .where("redeemed", "=", true)
    .where("expires_at", ">", now)
    .executeTakeFirst();
  if (!signIn) return undefined;
  const { account, member, role, modules } = signIn;
  const shared = {
    account,
    webhooks: "write",
    readOnly: signIn.read_only,
    credential: { id: hash, hash },
  } as const;
  if (account === null)
    return { ...shared, kind: "operator", modules: ALL_MODULES, adminKey: signIn.admin_key ?? undefined };
  if (member === null) return { ...shared, kind: "account", modules: ALL_MODULES };
  return role && modules ? { ...shared, kind: "member", modules, member: { id: member, role } } : undefined;
}

/**
 * For a write that makes a key an endpoint's subscriber, under a lock that "Stop now" also takes.
 * Otherwise a request already under way with a stolen key could leave an endpoint running.
 */
export async function checkKeyStillValid(db: Db, hash: string | undefined): Promise<void> {
  if (hash === undefined) return;
  if (await db.sql.selectFrom("key_secrets").select("hash").where("hash", "=", hash).executeTakeFirst())
    return;
  throw new Refusal("unauthorized", "This key has just been rotated or revoked. Use a current one.");
}
