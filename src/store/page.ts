import { type Expression, type SelectQueryBuilder, type SqlBool, sql } from "kysely";

export interface PageRequest {
  limit: number;
  cursor?: string;
  updated_after?: number;
  updated_before?: number;
}

export interface Page<T> {
  data: T[];
  has_more: boolean;
  next_cursor: string | null;
}

/** Newest first, by a column of ids. It reads one row too many, to learn whether there are more. */
export function paged<D, T extends keyof D, O>(
  query: SelectQueryBuilder<D, T, O>,
  key: string,
  { limit, cursor }: PageRequest,
): SelectQueryBuilder<D, T, O> {
  const rest = cursor === undefined ? query : query.where(sql.ref(key), "<", cursor);
  return rest.orderBy(sql.ref(key), "desc").limit(limit + 1);
}

export function pageOf<T>(rows: T[], key: keyof T, { limit }: PageRequest): Page<T> {
  const data = rows.slice(0, limit);
  const has_more = rows.length > limit;
  return { data, has_more, next_cursor: has_more ? String(data.at(-1)?.[key]) : null };
}

export function updatedWithin({ updated_after, updated_before }: PageRequest): Expression<SqlBool> {
  const bounds = [sql`true`];
  if (updated_after !== undefined) bounds.push(sql`updated_at > ${updated_after}`);
  if (updated_before !== undefined) bounds.push(sql`updated_at < ${updated_before}`);
  return sql`${sql.join(bounds, sql` and `)}`;
}
