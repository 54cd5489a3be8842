import type { Selectable } from "kysely";
import { newId } from "../../rules/ids.ts";
import { ALL_MODULES, firstUnread, reads } from "../../rules/modules.ts";
import { notFound, Refusal } from "../../rules/refusal.ts";
import { idsOf } from "../../runtime/collections.ts";
import { lockAccount, openAccount, reviseAccountLanes } from "../config/accounts.ts";
import type { Db } from "../db.ts";
import { largePage, type Page, type PageRequest } from "../page.ts";
import type { Tables } from "../tables.ts";
import { deleteKeys } from "./api-keys.ts";
import { subscribedBy } from "./subscribers.ts";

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

export async function putMember(db: Db, account: string, id: string, changes: MemberChanges, now: number) {
  await openAccount(db, account, now);
  const before = await findMember(db, account, id);
  const { email, role, modules = ALL_MODULES } = { ...before, ...changes };
  if (email === undefined || role === undefined) {
    const param = email === undefined ? "email" : "role";
    throw new Refusal("invalid_request", `${param} is required for a new member.`, param);
  }

  const gains = firstUnread(before?.modules ?? [], modules) !== undefined;
  if (gains || firstUnread(modules, before?.modules ?? []) !== undefined)
    await reviseAccountLanes(db, account);
  if (gains) {
    // Access that is given back can be lost again, and that is worth another notice.
    const endpoints = await subscribedBy(db, account, { member: id });
    const restored = endpoints.filter(
      ({ lost_module }) => lost_module !== null && reads(modules, lost_module),
    );
    await db.sql
      .updateTable("endpoints")
      .set({ lost_module: null })
      .where(db.oneOf("id", idsOf(restored)))
      .execute();
  }

  const fields = { email, role, modules: JSON.stringify(modules), updated_at: now };
  return db.sql
    .insertInto("members")
    .values({ ...fields, account, id, position: newId("pos", now), created_at: now })
    .onConflict((conflict) => conflict.columns(["account", "id"]).doUpdateSet(fields))
    .returningAll()
    .executeTakeFirstOrThrow();
}

/** Keys and sign-ins go too, so that they do not come back to life if the id is used again. Returns the endpoints affected. */
export async function removeMember(db: Db, account: string, id: string): Promise<string[]> {
  await lockAccount(db, account);
  if (!(await findMember(db, account, id))) throw notFound("member");
  await reviseAccountLanes(db, account);

  const keys = await db.sql
    .selectFrom("api_keys")
    .select("id")
    .where("account", "=", account)
    .where("member", "=", id)
    .execute();
  await deleteKeys(db, idsOf(keys));
  await db.sql.deleteFrom("sign_ins").where("account", "=", account).where("member", "=", id).execute();
  await db.sql.deleteFrom("members").where("account", "=", account).where("id", "=", id).execute();
  return idsOf(await subscribedBy(db, account, { member: id }));
}

export async function listMembers(db: Db, account: string, request: PageRequest): Promise<Page<Member>> {
  const members = db.sql.selectFrom("members").selectAll().where("account", "=", account);
  return largePage(db, members, "position", ["modules"], request);
}
