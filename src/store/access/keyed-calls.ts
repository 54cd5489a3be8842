import type { Db } from "../db.ts";
import type { KeyedCallRow } from "../tables.ts";

export function findKeyedCall(db: Db, id: string, now: number): Promise<KeyedCallRow | undefined> {
  return db.sql
    .selectFrom("keyed_calls")
    .selectAll()
    .where("id", "=", id)
    .where("expires_at", ">", now)
    .executeTakeFirst();
}

/** Takes the call's key, and returns undefined; or returns the call that holds it. A twin on another node waits here. */
export async function claimKey(db: Db, call: KeyedCallRow, now: number): Promise<KeyedCallRow | undefined> {
  const claimed = await db.sql
    .insertInto("keyed_calls")
    .values(call)
    .onConflict((conflict) =>
      conflict.column("id").doUpdateSet(call).where("keyed_calls.expires_at", "<=", now),
    )
    .returning("id")
    .executeTakeFirst();
  if (claimed) return undefined;
  return db.sql.selectFrom("keyed_calls").selectAll().where("id", "=", call.id).executeTakeFirstOrThrow();
}

export function saveResult(db: Db, id: string, result: string): void {
  db.send(db.sql.updateTable("keyed_calls").set({ result }).where("id", "=", id));
}
