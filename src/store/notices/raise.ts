import { type Expression, type Selectable, type SqlBool, sql } from "kysely";
import { disablesAt } from "../../rules/health.ts";
import { newId } from "../../rules/ids.ts";
import { type MailedNotice, mailReason, type Notice, OPERATOR_ACCOUNT } from "../../rules/notices.ts";
import { indexBy } from "../../runtime/collections.ts";
import type { Db } from "../db.ts";
import type { Target } from "../queue/targets.ts";
import type { Tables } from "../tables.ts";

export interface RaisedNotice {
  target: Target;
  notice: Notice;
}

/** Queues each notice's event for the operator and its mail, in the transaction that causes it. */
export async function raiseNotices(db: Db, raised: RaisedNotice[], now: number): Promise<void> {
  // A notice about the operator's own endpoint would be delivered to it, fail, and raise another.
  const notices = raised.filter(({ target }) => target.account !== OPERATOR_ACCOUNT);
  await tellOperator(
    db,
    notices.map(({ target, notice: { type, ...details } }) => ({
      type,
      data: { ...subject(target), ...details },
    })),
    now,
  );

  for (const { target, notice } of notices) {
    const reason = mailReason(notice);
    if (!reason) continue;
    const { failing_since, profile } = target;
    const disabled_from = disablesAt(target, profile);
    const mailed = { ...subject(target), reason, at: now, failing_since, disabled_from };
    await queueMail(db, mailed, db.oneOf("role", profile.notify));
  }
}

/** No profile applies to a key, so this goes to everyone who could manage it. */
export async function raiseLeak(db: Db, key: Selectable<Tables["api_keys"]>, now: number): Promise<void> {
  const { account, id: key_id, member, name, hint } = key;
  await tellOperator(
    db,
    [{ type: "api_key.leaked", data: { account, key_id, member, reason: "leaked" } }],
    now,
  );
  const managers = sql<SqlBool>`(role in ('owner', 'admin') or id = ${member})`;
  await queueMail(db, { reason: "key_leaked", account, key_id, name, hint, at: now }, managers);
}

export function tellOperator(db: Db, events: { type: string; data: object }[], now: number): Promise<void> {
  return db.insertAll(
    "outbox",
    events.map(({ type, data }) => ({
      id: newId("evt", now),
      account: OPERATOR_ACCOUNT,
      type,
      data: JSON.stringify(data),
      created_at: now,
    })),
  );
}

function subject({ account, id, url }: Target) {
  return { account, endpoint_id: id, domain: new URL(url).hostname };
}

/** To those of the account's members, and to its `notify_emails`. */
async function queueMail(db: Db, notice: MailedNotice, members: Expression<SqlBool>): Promise<void> {
  const { account, at } = notice;
  const recipients = await recipientsOf(db, account, members);
  // A mail to nobody is queued too, so that the log can say it was not sent.
  const rows = (recipients.length > 0 ? recipients : [null]).map((recipient) => ({
    id: newId("mail", at),
    account,
    recipient,
    notice: JSON.stringify(notice),
    tries: 0,
    due_at: at,
  }));
  await db.insertAll("mail", rows);
}

async function recipientsOf(db: Db, account: string, which: Expression<SqlBool>): Promise<string[]> {
  const members = await db.sql
    .selectFrom("members")
    .select("email")
    .where("account", "=", account)
    .where(which)
    .execute();
  const accounts = await db.sql
    .selectFrom("accounts")
    .select("notify_emails")
    .where("id", "=", account)
    .execute();
  const emails = [...members.map((member) => member.email), ...accounts.flatMap((row) => row.notify_emails)];
  return [...indexBy(emails, (email) => email.toLowerCase()).values()];
}
