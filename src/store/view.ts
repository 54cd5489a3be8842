import { type Expression, type SqlBool, sql } from "kysely";
import { type Modules, reads } from "../rules/modules.ts";
import type { Db } from "./db.ts";

/** The part of the data that exists for a caller. No lookup or list can be made without one. */
export interface View {
  /** Null only for the operator, looking across accounts. */
  account: string | null;
  /** Events and deliveries of other modules do not exist. */
  modules: Modules;
  /** What was created before this is past retention. */
  keptSince: number;
}

export function inAccount({ account }: Pick<View, "account">): Expression<SqlBool> {
  return account === null ? sql`true` : sql`account = ${account}`;
}

export function inModules(db: Db, { modules }: View): Expression<SqlBool> {
  return reads(modules, "*") ? sql`true` : db.oneOf("module", modules);
}
