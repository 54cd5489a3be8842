import type { Selectable } from "kysely";
import { notFound } from "../../rules/refusal.ts";
import { idsOf } from "../../runtime/collections.ts";
import { lockAccount, reviseAccountLanes } from "../config/accounts.ts";
import { disableEndpoint } from "../config/health.ts";
import type { Db } from "../db.ts";
import { raiseLeak, raiseNotices } from "../notices/raise.ts";
import { largePage, type Page, type PageRequest } from "../page.ts";
import { readTargets } from "../queue/targets.ts";
import type { Tables } from "../tables.ts";
import { inAccount, type View } from "../view.ts";
import { subscribedBy } from "./subscribers.ts";

export type ApiKey = Selectable<Tables["api_keys"]>;

type KeyRef = Pick<ApiKey, "id" | "account">;

/** What is kept of a key's secret: its hash, and its last characters for telling keys apart. */
export interface SecretTrace {
  hash: string;
  hint: string;
}

export async function createApiKey(
  db: Db,
  key: Pick<ApiKey, "id" | "account" | "member" | "name" | "scopes">,
  { hash, hint }: SecretTrace,
  now: number,
): Promise<{ record?: ApiKey }> {
  const { id, account } = key;
  await lockAccount(db, account);
  const members = db.sql.selectFrom("members").select("id").where("account", "=", account);
  if (!(await members.where("id", "=", key.member).executeTakeFirst())) throw notFound("member", "member");
  await db.sql.insertInto("key_secrets").values({ hash, key_id: id, account }).execute();
  const record = await db.sql
    .insertInto("api_keys")
    .values({ ...key, scopes: JSON.stringify(key.scopes), hint, created_at: now, updated_at: now })
    .returningAll()
    .executeTakeFirstOrThrow();
  return { record };
}

/** The old secret lasts until `graceUntil`. With null, every old one ends now and the key's endpoints stop. */
export async function rotateApiKey(
  db: Db,
  key: KeyRef,
  { hash, hint }: SecretTrace,
  graceUntil: number | null,
  now: number,
): Promise<{ record?: ApiKey; stopped: string[] }> {
  await lockAccount(db, key.account);
  const rotated = await db.sql
    .updateTable("api_keys")
    .set({ hint, updated_at: now })
    .where("id", "=", key.id)
    .returningAll()
    .executeTakeFirst();
  if (!rotated) throw notFound("API key");

  const secrets = db.sql.deleteFrom("key_secrets").where("key_id", "=", key.id);
  await (graceUntil === null ? secrets : secrets.where("expires_at", "<=", now)).execute();
  await db.sql
    .updateTable("key_secrets")
    .set({ expires_at: graceUntil })
    .where("key_id", "=", key.id)
    .where("expires_at", "is", null)
    .execute();
  await db.sql.insertInto("key_secrets").values({ hash, key_id: key.id, account: key.account }).execute();
  return { record: rotated, stopped: graceUntil === null ? await stopEndpoints(db, key, now) : [] };
}

/** Returns the endpoints that the key subscribed, which now receive nothing. */
export async function revokeApiKey(db: Db, key: KeyRef): Promise<string[]> {
  await lockAccount(db, key.account);
  await reviseAccountLanes(db, key.account);
  await deleteKeys(db, [key.id]);
  return idsOf(await subscribedBy(db, key.account, { key: key.id }));
}

/** Those of the hashes that are of a real secret: a key's, or one that has been reported before. */
export async function knownSecrets(db: Db, hashes: string[]): Promise<string[]> {
  const among = (table: "key_secrets" | "leaked_secrets") =>
    db.sql.selectFrom(table).select("hash").where(db.oneOf("hash", hashes));
  const rows = await among("key_secrets").union(among("leaked_secrets")).execute();
  return rows.map((row) => row.hash);
}

/** Revokes the key that this secret opens, stops its endpoints and tells the account. Undefined if it opens none. */
export async function revokeLeakedKey(db: Db, hash: string, now: number): Promise<KeyRef | undefined> {
  const opened = db.sql
    .selectFrom("key_secrets")
    .innerJoin("api_keys", "api_keys.id", "key_id")
    .selectAll("api_keys")
    .where("hash", "=", hash)
    .where((eb) => eb("expires_at", "is", null).or("expires_at", ">", now));
  const found = await opened.executeTakeFirst();
  if (!found) return undefined;
  await lockAccount(db, found.account);
  // Again under the lock, since another report of it may have come first.
  const key = await opened.executeTakeFirst();
  if (!key) return undefined;

  const secrets = db.sql.selectFrom("key_secrets").select(["hash", "account"]).where("key_id", "=", key.id);
  await db.insertAll("leaked_secrets", await secrets.execute());
  await revokeApiKey(db, key);
  await stopEndpoints(db, key, now);
  await raiseLeak(db, key, now);
  return key;
}

/** Whoever had the key may have pointed these anywhere, so even a disabled one is marked. */
async function stopEndpoints(db: Db, key: KeyRef, now: number): Promise<string[]> {
  const reason = "emergency_key_rotation";
  await reviseAccountLanes(db, key.account);
  const endpoints = await subscribedBy(db, key.account, { key: key.id });
  const unmarked = endpoints.filter((endpoint) => endpoint.disabled_reason !== reason);
  const targets = [...(await readTargets(db, idsOf(unmarked))).values()];
  for (const target of targets) await disableEndpoint(db, target.id, reason, now);
  await raiseNotices(
    db,
    targets.map((target) => ({ target, notice: { type: "endpoint.disabled", reason } })),
    now,
  );
  return idsOf(endpoints);
}

export async function deleteKeys(db: Db, ids: string[]): Promise<void> {
  await db.sql.deleteFrom("key_secrets").where(db.oneOf("key_id", ids)).execute();
  await db.sql.deleteFrom("api_keys").where(db.oneOf("id", ids)).execute();
}

/** `member` narrows the keys to that member's own. */
function visibleKeys(db: Db, view: View, member: string | undefined) {
  const keys = db.sql.selectFrom("api_keys").selectAll().where(inAccount(view));
  return member === undefined ? keys : keys.where("member", "=", member);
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
  request: PageRequest,
): Promise<Page<ApiKey>> {
  return largePage(db, visibleKeys(db, view, member), "id", ["scopes"], request);
}
