import { type Selectable, type SqlBool, sql } from "kysely";
import { newId } from "../../rules/ids.ts";
import { distinct, idsOf } from "../../runtime/collections.ts";
import type { Db } from "../db.ts";
import { type Page, type PageRequest, paged, pageOf } from "../page.ts";
import type { Tables } from "../tables.ts";

export type Account = Selectable<Tables["accounts"]>;

export type AccountChanges = Partial<Pick<Account, "name" | "api_access" | "notify_emails">>;

/**
 * An account comes into being on the first write to it. The lock keeps an erasure from ending meanwhile, which
 * would leave rows of an account that no longer exists, and so cannot be erased again.
 */
export async function ensureAccounts(db: Db, ids: string[], now: number): Promise<void> {
  if (ids.length === 0) return;
  const existing = db.sql.selectFrom("accounts").select("id").where(db.oneOf("id", ids)).orderBy("id");
  const known = new Set(idsOf(await db.lock(existing, "accounts", "key share").execute()));
  const unknown = distinct(ids).filter((id) => !known.has(id));
  if (unknown.length > 0) await insertAccounts(db, unknown.sort(), now);
}

async function insertAccounts(db: Db, ids: string[], now: number): Promise<void> {
  const defaults = { api_access: true, notify_emails: "[]", created_at: now, updated_at: now };
  await db.sql
    .insertInto("accounts")
    .values(ids.map((id) => ({ ...defaults, id, position: newId("pos", now) })))
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

/** Makes others who would change the account's members, keys or set of endpoints wait for this transaction. */
export function lockAccount(db: Db, id: string): Promise<Account | undefined> {
  return db
    .lock(db.sql.selectFrom("accounts").selectAll().where("id", "=", id), "accounts", "update")
    .executeTakeFirst();
}

/** Locks an account, creating it if need be: also when it is erased while this waits for the lock. */
export async function openAccount(db: Db, id: string, now: number): Promise<Account> {
  return (await lockAccount(db, id)) ?? insertAccounts(db, [id], now).then(() => openAccount(db, id, now));
}

export function setAccount(db: Db, id: string, changes: AccountChanges, now: number): Promise<Account> {
  const { notify_emails, ...fields } = changes;
  return db.sql
    .updateTable("accounts")
    .set({ ...fields, notify_emails: notify_emails && JSON.stringify(notify_emails), updated_at: now })
    .where("id", "=", id)
    .returningAll()
    .executeTakeFirstOrThrow();
}

export async function deleteAccount(db: Db, id: string): Promise<void> {
  db.send(db.sql.deleteFrom("pauses").where("account", "=", id));
  await db.sql.deleteFrom("accounts").where("id", "=", id).execute();
}

export function readNotifyEmails(db: Db, ids: string[]) {
  return db.sql.selectFrom("accounts").select(["id", "notify_emails"]).where(db.oneOf("id", ids)).execute();
}

export function findAccount(db: Db, id: string): Promise<Account | undefined> {
  return db.sql.selectFrom("accounts").selectAll().where("id", "=", id).executeTakeFirst();
}

export async function listAccounts(
  db: Db,
  request: PageRequest & { search?: string; whole?: boolean; paused?: boolean },
): Promise<Page<Account>> {
  const { search, whole, paused } = request;
  let accounts = db.sql.selectFrom("accounts").selectAll();
  if (paused !== undefined) {
    const ids = db.sql.selectFrom("pauses").select("account").where("endpoint_id", "=", "");
    accounts = accounts.where("id", paused ? "in" : "not in", ids);
  }
  if (search !== undefined) {
    const matches = (column: string) =>
      whole
        ? sql<SqlBool>`length(${sql.ref(column)}) = length(${search}) and ${db.mentions(column, search)}`
        : db.mentions(column, search);
    accounts = accounts.where((eb) => eb.or([matches("id"), matches("name")]));
  }
  return pageOf(await paged(accounts, "position", request).execute(), "position", request);
}
