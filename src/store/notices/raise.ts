import { disablesAt } from "../../rules/health.ts";
import { newId } from "../../rules/ids.ts";
import { type MailedNotice, mailReason, type Notice, OPERATOR_ACCOUNT } from "../../rules/notices.ts";
import { indexBy } from "../../runtime/collections.ts";
import type { Db } from "../db.ts";
import type { Target } from "../queue/targets.ts";

export interface RaisedNotice {
  target: Target;
  notice: Notice;
}

/** Queues each notice's event for the operator and its mail, in the transaction that causes it. */
export async function raiseNotices(db: Db, raised: RaisedNotice[], now: number): Promise<void> {
  // A notice about the operator's own endpoint would be delivered to it, fail, and raise another.
  const notices = raised.filter(({ target }) => target.account !== OPERATOR_ACCOUNT);
  await db.insertAll(
    "outbox",
    notices.map(({ target, notice: { type, ...details } }) => ({
      id: newId("evt", now),
      account: OPERATOR_ACCOUNT,
      type,
      data: JSON.stringify({ ...subject(target), ...details }),
      created_at: now,
    })),
  );

  for (const { target, notice } of notices) {
    const reason = mailReason(notice);
    if (!reason) continue;
    const { failing_since, profile, account } = target;
    const disabled_from = disablesAt(target, profile);
    const mailed: MailedNotice = { ...subject(target), reason, at: now, failing_since, disabled_from };
    const recipients = await recipientsOf(db, target);
    // A mail to nobody is queued too, so that the log can say it was not sent.
    const rows = (recipients.length > 0 ? recipients : [null]).map((recipient) => ({
      id: newId("mail", now),
      account,
      recipient,
      notice: JSON.stringify(mailed),
      tries: 0,
      due_at: now,
    }));
    await db.insertAll("mail", rows);
  }
}

function subject({ account, id, url }: Target) {
  return { account, endpoint_id: id, domain: new URL(url).hostname };
}

async function recipientsOf(db: Db, { account, profile }: Target): Promise<string[]> {
  const members = await db.sql
    .selectFrom("members")
    .select("email")
    .where("account", "=", account)
    .where(db.oneOf("role", profile.notify))
    .execute();
  const accounts = await db.sql
    .selectFrom("accounts")
    .select("notify_emails")
    .where("id", "=", account)
    .execute();
  const emails = [...members.map((member) => member.email), ...accounts.flatMap((row) => row.notify_emails)];
  return [...indexBy(emails, (email) => email.toLowerCase()).values()];
}
