// SQLite runs without statistics, and PostgreSQL's take any two columns to be unrelated. So these are written to
// leave neither planner a bad choice of index.

import { type Expression, type ExpressionBuilder, type SelectQueryBuilder, type SqlBool, sql } from "kysely";
import { prefixOf } from "../../rules/event-types.ts";
import type { Db } from "../db.ts";
import { inAccount, inModules, type View } from "../view.ts";

/** The deliveries that exist for a caller, or those of one endpoint. */
export function visibleDeliveries(db: Db, view: View, endpointId?: string): Expression<SqlBool> {
  if (endpointId === undefined) {
    const deleted = db.sql.selectFrom("deleted_endpoints").select("id");
    return sql`${inAccount(view)} and ${inModules(db, view)} and endpoint_id not in ${deleted}`;
  }
  // The account is asked of the endpoint, not of each row, which would offer the planner a far wider index.
  const endpoint = db.sql
    .selectFrom("endpoints")
    .select("id")
    .where("id", "=", endpointId)
    .where(inAccount(view));
  return sql`endpoint_id = ${endpointId} and ${inModules(db, view)} and exists ${endpoint}`;
}

/** A search's pattern of types, by how it is looked up: an exact type has indexes, and a prefix only marks. */
export interface TypeSearch {
  type?: string;
  typePrefix?: string;
}

export function typeSearch(pattern = "*"): TypeSearch {
  const prefix = prefixOf(pattern);
  return prefix === undefined ? { type: pattern } : { typePrefix: prefix || undefined };
}

/** Not `like`, which in SQLite ignores case. */
export function startsWith(column: string, prefix: string | undefined): Expression<SqlBool> {
  return prefix === undefined ? sql`true` : sql`substr(${sql.ref(column)}, 1, ${prefix.length}) = ${prefix}`;
}

/** The same condition, in a form that neither database will look up in an index. */
export function unindexed(condition: Expression<SqlBool>): Expression<SqlBool> {
  return sql`(${condition}) is true`;
}

/**
 * Makes the database go through the rows of one value of `column`, by an index that starts with that column, and
 * ask `matches` of each. The caller goes on to order by id, newest first.
 */
export function alongIndex<D, T extends keyof D, O>(
  query: SelectQueryBuilder<D, T, O>,
  column: string,
  value: string | Expression<unknown>,
  matches: (eb: ExpressionBuilder<D, T>) => Expression<SqlBool>,
): SelectQueryBuilder<D, T, O> {
  // PostgreSQL drops a column that equals one value from the order, and may then get the order from a wider
  // index. It does not see through a list of two. Nor does it guess how few rows pass `coalesce`, which could
  // persuade it to read and sort them all.
  return query
    .where(
      (eb) => sql<SqlBool>`${sql.ref(column)} in (${value}, ${value}) and coalesce(${matches(eb)}, false)`,
    )
    .orderBy(sql.ref(column), "desc");
}

/** The ids between two others. Either side may be open. */
export interface IdRange {
  above?: string;
  below?: string;
}

type Bounds = (string | undefined)[];

/** Only the tightest bound on each side: given several, SQLite may seek by the loosest. */
export function narrowest(lower: Bounds, upper: Bounds): IdRange {
  const given = (bounds: Bounds) => bounds.filter((bound) => bound !== undefined).sort();
  return { above: given(lower).at(-1), below: given(upper).at(0) };
}

export function idsWithin({ above, below }: IdRange): Expression<SqlBool> {
  return sql`${above ? sql`id > ${above}` : sql`true`} and ${below ? sql`id < ${below}` : sql`true`}`;
}
