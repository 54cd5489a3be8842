import { notFound } from "../../rules/refusal.ts";
import { openAccount } from "../config/accounts.ts";
import type { Db } from "../db.ts";
import type { SignInRow } from "../tables.ts";
import { findMember } from "./members.ts";

export async function createLink(db: Db, link: Omit<SignInRow, "redeemed">, now: number): Promise<void> {
  if (link.account !== null) {
    await openAccount(db, link.account, now);
    if (link.member !== null && !(await findMember(db, link.account, link.member)))
      throw notFound("member", "member");
  }
  await db.sql
    .insertInto("sign_ins")
    .values({ ...link, redeemed: false })
    .execute();
}

/**
 * Turns a link into a sign-in with a token of its own. False if it was used before, is too old, or came
 * from an admin key that is not among `adminKeys` any more.
 */
export async function redeemLink(
  db: Db,
  hash: string,
  signIn: Pick<SignInRow, "hash" | "expires_at">,
  adminKeys: string[],
  now: number,
) {
  const redeemed = await db.sql
    .updateTable("sign_ins")
    .set({ ...signIn, redeemed: true })
    .where("hash", "=", hash)
    .where("redeemed", "=", false)
    .where("expires_at", ">", now)
    .where((eb) =>
      eb.or([db.oneOf("admin_key", adminKeys), eb("admin_key", "is", null).and("account", "is not", null)]),
    )
    .returning("hash")
    .execute();
  return redeemed.length > 0;
}

export async function endSignIn(db: Db, hash: string): Promise<void> {
  await db.sql.deleteFrom("sign_ins").where("hash", "=", hash).execute();
}

export async function purgeSignIns(db: Db, now: number): Promise<void> {
  await db.sql.deleteFrom("sign_ins").where("expires_at", "<=", now).execute();
}
