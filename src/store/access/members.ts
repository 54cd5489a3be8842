import type { Selectable } from "kysely";
import { newId } from "../../rules/ids.ts";
import type { Db } from "../db.ts";
import { largePage, type Page, type PageRequest } from "../page.ts";
import type { Tables } from "../tables.ts";

export type Member = Selectable<Tables["members"]>;

export type MemberChanges = Partial<Pick<Member, "email" | "role" | "modules">>;

export function findMember(db: Db, account: string, id: string): Promise<Member | undefined> {
  return db.sql
    .selectFrom("members")
    .selectAll()
    .where("account", "=", account)
    .where("id", "=", id)
    .executeTakeFirst();
}

export function saveMember(
  db: Db,
  account: string,
  id: string,
  values: Required<MemberChanges>,
  now: number,
) {
  const fields = { ...values, modules: JSON.stringify(values.modules), updated_at: now };
  return db.sql
    .insertInto("members")
    .values({ ...fields, account, id, position: newId("pos", now), created_at: now })
    .onConflict((conflict) => conflict.columns(["account", "id"]).doUpdateSet(fields))
    .returningAll()
    .executeTakeFirstOrThrow();
}

/** With their sign-ins. */
export function deleteMember(db: Db, account: string, id: string): void {
  db.send(db.sql.deleteFrom("sign_ins").where("account", "=", account).where("member", "=", id));
  db.send(db.sql.deleteFrom("members").where("account", "=", account).where("id", "=", id));
}

export function membersWithRoles(db: Db, accounts: string[], roles: string[]) {
  return db.sql
    .selectFrom("members")
    .select(["account", "role", "email"])
    .where(db.oneOf("account", accounts))
    .where(db.oneOf("role", roles))
    .execute();
}

export async function listMembers(db: Db, account: string, request: PageRequest): Promise<Page<Member>> {
  const members = db.sql.selectFrom("members").selectAll().where("account", "=", account);
  return largePage(db, members, "position", ["modules"], request);
}
