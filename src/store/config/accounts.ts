import { distinct } from "../../runtime/collections.ts";
import type { Db } from "../db.ts";

/** An account comes into being on the first write to it. */
export async function ensureAccounts(db: Db, ids: string[], now: number): Promise<void> {
  if (ids.length === 0) return;
  await db.sql
    .insertInto("accounts")
    .values(
      distinct(ids)
        .sort()
        .map((id) => ({ id, created_at: now })),
    )
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

/** Creates the account if need be, and makes others who would change it wait for this transaction. */
export async function lockAccount(db: Db, id: string, now: number): Promise<void> {
  await ensureAccounts(db, [id], now);
  await db
    .lock(db.sql.selectFrom("accounts").select("id").where("id", "=", id), "accounts", "update")
    .execute();
}
