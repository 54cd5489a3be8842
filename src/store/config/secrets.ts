import type { Credentials } from "../../rules/credentials.ts";
import { idsOf } from "../../runtime/collections.ts";
import type { Sealed } from "../../runtime/keyring.ts";
import type { Db } from "../db.ts";
import { lockLanes, reviseLanes } from "../queue/lanes.ts";

export interface Replacement {
  id: string;
  from: Sealed<Credentials>;
  to: Sealed<Credentials>;
}

/** Replaces only credentials that are still as they were read. Returns how many were. */
export async function replaceCredentials(db: Db, replacements: Replacement[], now?: number): Promise<number> {
  const lanes = await lockLanes(db, db.oneOf("endpoint_id", idsOf(replacements)));
  await reviseLanes(db, lanes);
  let replaced = 0;
  for (const { id, from, to } of replacements) {
    const rows = await db.sql
      .updateTable("endpoints")
      .set({ credentials: to, updated_at: now })
      .where("id", "=", id)
      .where("credentials", "=", from)
      .returning("id")
      .execute();
    replaced += rows.length;
  }
  return replaced;
}

export function sealedWithOtherKeys(db: Db, keyName: string, after: string, limit: number) {
  return db.sql
    .selectFrom("endpoints")
    .select(["id", "credentials"])
    .where("id", ">", after)
    .where("credentials", "not like", `${keyName}.%`)
    .orderBy("id")
    .limit(limit)
    .execute();
}

/** A sealed value that shows up a wrong encryption key before any secret is stored. The first start sets it. */
export async function keyCheck(db: Db, ifUnset: Sealed<null>): Promise<Sealed<null>> {
  const row = await db.sql
    .insertInto("meta")
    .values({ name: "key_check", value: ifUnset })
    .onConflict((conflict) => conflict.column("name").doUpdateSet({ name: "key_check" }))
    .returning("value")
    .executeTakeFirstOrThrow();
  return row.value;
}

export async function setKeyCheck(db: Db, value: Sealed<null>): Promise<void> {
  await db.sql.updateTable("meta").set({ value }).where("name", "=", "key_check").execute();
}
