import { type Selectable, type SqlBool, sql } from "kysely";
import type { Db } from "../db.ts";
import { anyMentions, largePage, type Page, type PageRequest } from "../page.ts";
import type { Tables } from "../tables.ts";
import { inAccount, type View } from "../view.ts";

export type ApiKey = Selectable<Tables["api_keys"]>;

export type KeyRef = Pick<ApiKey, "id" | "account" | "member">;

const isCurrentAt = (now: number) => sql<SqlBool>`(expires_at is null or expires_at > ${now})`;

export function insertApiKey(db: Db, key: ApiKey): Promise<ApiKey> {
  return db.sql
    .insertInto("api_keys")
    .values({ ...key, scopes: JSON.stringify(key.scopes) })
    .returningAll()
    .executeTakeFirstOrThrow();
}

export function setHint(db: Db, id: string, hint: string, now: number): Promise<ApiKey | undefined> {
  return db.sql
    .updateTable("api_keys")
    .set({ hint, updated_at: now })
    .where("id", "=", id)
    .returningAll()
    .executeTakeFirst();
}

export async function addSecret(db: Db, { id, account }: KeyRef, hash: string): Promise<void> {
  await db.sql.insertInto("key_secrets").values({ hash, key_id: id, account }).execute();
}

/** Lets the key's current secret last until then, and forgets those that have run out. */
export function retireSecret(db: Db, keyId: string, until: number, now: number): void {
  db.send(db.sql.deleteFrom("key_secrets").where("key_id", "=", keyId).where("expires_at", "<=", now));
  const current = db.sql
    .updateTable("key_secrets")
    .where("key_id", "=", keyId)
    .where("expires_at", "is", null);
  db.send(current.set({ expires_at: until }));
}

export function deleteSecrets(db: Db, keyIds: string[]): void {
  db.send(db.sql.deleteFrom("key_secrets").where(db.oneOf("key_id", keyIds)));
}

export function deleteKeys(db: Db, ids: string[]): void {
  deleteSecrets(db, ids);
  db.send(db.sql.deleteFrom("api_keys").where(db.oneOf("id", ids)));
}

export async function markSecretsLeaked(db: Db, keyId: string): Promise<void> {
  const secrets = db.sql.selectFrom("key_secrets").select(["hash", "account"]).where("key_id", "=", keyId);
  await db.insertAll("leaked_secrets", await secrets.execute());
}

export async function hasSecret(db: Db, hash: string): Promise<boolean> {
  return (
    (await db.sql.selectFrom("key_secrets").select("hash").where("hash", "=", hash).execute()).length > 0
  );
}

/** Those of the hashes that are of a real secret: a key's, or one that has been reported before. */
export async function knownSecrets(db: Db, hashes: string[]): Promise<string[]> {
  const among = (table: "key_secrets" | "leaked_secrets") =>
    db.sql.selectFrom(table).select("hash").where(db.oneOf("hash", hashes));
  const rows = await among("key_secrets").union(among("leaked_secrets")).execute();
  return rows.map((row) => row.hash);
}

/** The key that a secret opens, with its member's role and modules and its account's plan. */
export function findKeyBySecret(db: Db, hash: string, now: number) {
  return db.sql
    .selectFrom("key_secrets")
    .innerJoin("api_keys as key", "key.id", "key_secrets.key_id")
    .innerJoin("members", (join) =>
      join.onRef("members.account", "=", "key.account").onRef("members.id", "=", "key.member"),
    )
    .innerJoin("accounts", "accounts.id", "key.account")
    .selectAll("key")
    .select(["role", "modules", "api_access"])
    .where("hash", "=", hash)
    .where(isCurrentAt(now))
    .executeTakeFirst();
}

/** `member` narrows the keys to that member's own. */
function visibleKeys(db: Db, view: Pick<View, "account">, member: string | undefined) {
  const keys = db.sql.selectFrom("api_keys").selectAll().where(inAccount(view));
  return member === undefined ? keys : keys.where("member", "=", member);
}

export function keysOfMember(db: Db, account: string, member: string): Promise<{ id: string }[]> {
  return visibleKeys(db, { account }, member).clearSelect().select("id").execute();
}

export function findApiKey(
  db: Db,
  view: View,
  member: string | undefined,
  id: string,
): Promise<ApiKey | undefined> {
  return visibleKeys(db, view, member).where("id", "=", id).executeTakeFirst();
}

export async function listApiKeys(
  db: Db,
  view: View,
  member: string | undefined,
  request: PageRequest & { search?: string },
): Promise<Page<ApiKey>> {
  const matches = anyMentions(db, ["id", "name", "member", "hint"], request.search);
  return largePage(db, visibleKeys(db, view, member).where(matches), "id", ["scopes"], request);
}
