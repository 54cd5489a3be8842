import { sql } from "kysely";
import type { MailedNotice } from "../../rules/notices.ts";
import { isServicePaused } from "../config/pauses.ts";
import type { Db } from "../db.ts";
import type { MailRow } from "../tables.ts";

export type Mail = Omit<MailRow, "notice"> & { notice: MailedNotice };

/** Takes the mail that has been due longest, and hides it from other nodes until `heldUntil`. A paused service sends none. */
export async function takeMail(db: Db, now: number, heldUntil: number): Promise<Mail | undefined> {
  const due = db.sql
    .selectFrom("mail")
    .select("id")
    .where("due_at", "<=", now)
    .where((eb) => eb.not(isServicePaused(db)))
    .orderBy("due_at")
    .limit(1);
  const next = await db.lock(due, "mail", "update", { skipLocked: true }).executeTakeFirst();
  if (!next) return undefined;
  const mail = await db.sql
    .updateTable("mail")
    .set({ due_at: heldUntil, tries: sql`tries + 1` })
    .where("id", "=", next.id)
    .returningAll()
    .executeTakeFirstOrThrow();
  return { ...mail, notice: JSON.parse(mail.notice) };
}

export async function postponeMail(db: Db, id: string, dueAt: number): Promise<void> {
  await db.sql.updateTable("mail").set({ due_at: dueAt }).where("id", "=", id).execute();
}

export async function deleteMail(db: Db, id: string): Promise<void> {
  await db.sql.deleteFrom("mail").where("id", "=", id).execute();
}
