import { type RawBuilder, sql } from "kysely";
import { idsOf, indexBy } from "../../runtime/collections.ts";
import type { Db } from "../db.ts";
import { newestForAny, tableOfRows } from "../for-each.ts";
import type { NewEvent } from "../tables.ts";
import type { View } from "../view.ts";

type Tagged = Pick<NewEvent, "id" | "account" | "tags">;

const entriesOf = (events: Tagged[]) =>
  events.flatMap(({ id, account, tags }) => (tags ?? []).map((tag) => ({ tag, account, event_id: id })));

export async function insertTags(db: Db, events: Tagged[]): Promise<void> {
  const tagged = events.filter(({ tags }) => tags?.length);
  await db.insertAll(
    "event_tags",
    tagged.map(({ id, account, tags }) => ({ id, account, tags: db.json(tags) })),
  );
  await db.insertAll("tagged", entriesOf(tagged));
}

export async function deleteTags(db: Db, eventIds: string[]): Promise<void> {
  const deleted = await db.sql
    .deleteFrom("event_tags")
    .where(db.oneOf("id", eventIds))
    .returningAll()
    .execute();
  if (deleted.length === 0) return;
  const entries = sql`(select tag, account, event_id from ${tableOfRows(db, entriesOf(deleted))} as entries)`;
  db.send(db.sql.deleteFrom("tagged").where(sql<boolean>`(tag, account, event_id) in ${entries}`));
}

/** The events with their tags. */
export async function withTags<Event extends { id: string }>(db: Db, events: Event[]) {
  const rows = await db.sql
    .selectFrom("event_tags")
    .selectAll()
    .where(db.oneOf("id", idsOf(events)))
    .execute();
  const byId = indexBy(rows, (row) => row.id);
  return events.map((event) => ({ ...event, tags: byId.get(event.id)?.tags ?? [] }));
}

/** The ids of the newest `count` events below an id that have the tag, newest first. Some may be rejected or expired. */
export async function taggedIds(db: Db, view: View, tag: string, below: string, count: number) {
  const accounts = view.account === null ? await accountsWith(db, tag) : [{ account: view.account }];
  const newest = (ofEach: number, from = "") => {
    const own = db.sql
      .selectFrom("tagged")
      .select("event_id as found")
      .where("tag", "=", tag)
      .where("tagged.account", "=", sql<string>`each_one.account`)
      .where("event_id", ">=", from)
      .where("event_id", "<", below)
      .orderBy("event_id", "desc");
    return newestForAny(db, accounts, own.limit(ofEach), count);
  };
  // With many accounts, the newest event of each is read first. That shows how far back the rest can reach.
  return newest(count, accounts.length > count ? (await newest(1))[count - 1] : undefined);
}

/** Steps through the index from each account to the next, and so reads one entry of each. */
async function accountsWith(db: Db, tag: string): Promise<{ account: string }[]> {
  const next = (after: string | RawBuilder<string>) =>
    db.sql
      .selectFrom("tagged")
      .select("tagged.account")
      .where("tag", "=", tag)
      .where("tagged.account", ">", after)
      .orderBy("tagged.account")
      .limit(1);
  const { rows } = await sql<{ account: string }>`
    with recursive found (account) as (
      select ${next("")} union all select ${next(sql`found.account`)} from found where account is not null
    )
    select account from found where account is not null`.execute(db.sql);
  return rows;
}
