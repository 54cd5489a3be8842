import type { Db } from "../db.ts";

/** The endpoints that a key subscribed; or that a member did, in person or through any of their keys. */
export function subscribedBy(db: Db, account: string, by: { key: string } | { member: string }) {
  return db.sql
    .selectFrom("endpoints")
    .select(["id", "disabled_reason", "lost_module"])
    .where("account", "=", account)
    .where((eb) =>
      "key" in by ? eb("subscriber_key", "=", by.key) : eb("subscriber_member", "=", by.member),
    )
    .orderBy("id")
    .execute();
}
