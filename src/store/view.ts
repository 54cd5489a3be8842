import { type Expression, type SqlBool, sql } from "kysely";

/** The part of the data that exists for a caller. No lookup or list can be made without one. */
export interface View {
  /** Null only for the operator, looking across accounts. */
  account: string | null;
  /** What was created before this is past retention. */
  keptSince: number;
}

export function inAccount({ account }: View): Expression<SqlBool> {
  return account === null ? sql`true` : sql`account = ${account}`;
}
