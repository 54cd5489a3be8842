import { sql } from "kysely";
import type { Db } from "../db.ts";
import { alongIndex, type IdRange, idsWithin } from "../log/conditions.ts";
import { type PageRequest, readFitting, type Sized } from "../page.ts";

/** One of an entry's fields that has an index, and the value to look for. */
export type Lead = [field: "target_id" | "actor" | "action", value: string];

/** The newest entries in a range, without their changes. Within an account, only `target_id` can lead. */
export function readEntryHeads(
  db: Db,
  account: string | null,
  lead: Lead | undefined,
  range: IdRange,
  limit: number,
) {
  let entries = db.sql
    .selectFrom(
      lead && account !== null ? db.indexedBy("audit_log", "audit_by_target_in_account") : "audit_log",
    )
    .select(["id", "action", "target_id", "member", "modules", "actor", "actor_kind"])
    .select(sql<number>`${db.bytesIn("changes")}`.as("size"))
    .where(idsWithin(range));
  for (const [column, value] of [
    ...(lead ? [lead] : []),
    ...(account === null ? [] : [["account", account] as const]),
  ])
    entries = alongIndex(entries, column, value, () => sql`true`);
  return entries.orderBy("id", "desc").limit(limit).execute();
}

export function readEntryPage(db: Db, found: Sized[], request: PageRequest) {
  return readFitting(db, db.sql.selectFrom("audit_log").selectAll(), "id", found, request);
}

/** Adds to what an account's own people have put into the log on one day, and returns the sum. */
export async function addAuditUse(db: Db, account: string, day: number, weight: number): Promise<number> {
  const { used } = await db.sql
    .insertInto("audit_use")
    .values({ account, day, used: weight })
    .onConflict((conflict) =>
      conflict.column("account").doUpdateSet({
        day,
        used: sql`case when audit_use.day = ${day} then audit_use.used else 0 end + ${weight}`,
      }),
    )
    .returning("used")
    .executeTakeFirstOrThrow();
  return used;
}
