// Some searches fit no index of the log: by module, or by endpoint and type together. An index for each would
// slow every delivery, and could not be built without stopping a large Relay. Marks serve them instead.
//
// A mark says "this account, or this endpoint, has rows of this kind among the ids that start with this prefix".
// A kind is a state, a module and a type, such as "failed billing invoice.paid". Ids start with their time, so
// a prefix is a stretch of time, and all the rows of one kind in it share one mark. A search reads only the
// stretches that have a mark of a kind it wants, newest first, until its page is full.
//
// Every row has its marks, but a mark may outlast its rows. So marks only say where to look, and the rows
// found there are still held to the whole search.

import { type Expression, type ExpressionBuilder, type RawBuilder, type SqlBool, sql } from "kysely";
import { reads } from "../../rules/modules.ts";
import { distinct } from "../../runtime/collections.ts";
import type { Db } from "../db.ts";
import type { Tables } from "../tables.ts";
import type { View } from "../view.ts";
import { alongIndex, failuresByType, type IdRange, narrowest } from "./conditions.ts";
import { type MarkedTable, unmarkedName, WIDTHS } from "./marks-schema.ts";

export type MarkState = "event" | "succeeded" | "failed" | "unresolved";

export interface MarkedSearch {
  /** Only "succeeded" and "failed" go together. */
  states: MarkState[];
  endpointId?: string;
  type?: string;
  range: IdRange;
  /** All that a row must meet. */
  matches: (eb: ExpressionBuilder<Tables, MarkedTable>) => Expression<SqlBool>;
  limit: number;
}

/** Which marks a search reads. An account's own marks have an empty `endpoint_id`. */
interface Owner {
  account: string;
  endpoint_id: string;
}

/** Ids to look through. Those of an endpoint are read together, and those of an account type by type. */
type Stretch = { prefix: string; type: string };

/** The most kinds in a search, and stretches in a statement. Both databases limit a statement's parameters. */
const MOST_AT_ONCE = 5000;

/**
 * The ids of the newest rows that match. Undefined if marks cannot tell: across accounts, among too many kinds,
 * or while the history from before an upgrade is still being marked.
 */
export async function findMarked(db: Db, view: View, search: MarkedSearch): Promise<string[] | undefined> {
  const [owner, isComplete] = await Promise.all([
    ownerOf(db, view, search),
    isAllMarked(db, tableOf(search)),
  ]);
  if (!owner || !isComplete) return undefined;
  const kinds = await wantedKinds(db, view, owner, search);
  if (!kinds) return undefined;
  if (kinds.length === 0) return [];

  // One stretch often fills the page, so the search starts with one, and takes more each time that is not enough.
  const found: string[] = [];
  const most = Math.min(search.limit, Math.floor(MOST_AT_ONCE / kinds.length));
  let { below } = search.range;
  for (let count = 1; found.length < search.limit; count = Math.min(count * 4, most)) {
    const stretches = await newestStretches(db, owner, kinds, { ...search.range, below }, search, count);
    if (stretches.length === 0) break;
    found.push(
      ...(await readStretches(db, owner, stretches, { ...search, limit: search.limit - found.length })),
    );
    below = stretches.at(-1)?.prefix;
  }
  return found;
}

function tableOf({ states }: MarkedSearch): MarkedTable {
  return states.includes("event") ? "events" : "deliveries";
}

async function ownerOf(db: Db, { account }: View, { endpointId }: MarkedSearch): Promise<Owner | undefined> {
  if (account !== null) return { account, endpoint_id: endpointId ?? "" };
  if (endpointId === undefined) return undefined;
  const endpoint = db.sql.selectFrom("endpoints").select(["account", "id as endpoint_id"]);
  return endpoint.where("id", "=", endpointId).executeTakeFirst();
}

async function isAllMarked(db: Db, table: MarkedTable): Promise<boolean> {
  const unmarked = db.sql.selectFrom("meta").select("name").where("name", "=", unmarkedName(table));
  return (await unmarked.executeTakeFirst()) === undefined;
}

function ownMarks(db: Db, { account, endpoint_id }: Owner) {
  return db.sql.selectFrom("log_marks").where("account", "=", account).where("endpoint_id", "=", endpoint_id);
}

/** Steps through the index from each kind to the next, and so reads one mark of each, however many there are. */
async function wantedKinds(db: Db, view: View, owner: Owner, { states, type }: MarkedSearch) {
  const starts = reads(view.modules, "*")
    ? states.map((state) => `${state} `)
    : states.flatMap((state) => distinct([...view.modules]).map((module) => `${state} ${module} `));
  if (starts.length === 0) return [];
  const next = (after: RawBuilder<string>) =>
    ownMarks(db, owner)
      .select("log_marks.kind")
      .where("log_marks.kind", ">", after)
      .where("log_marks.kind", "<", sql<string>`start || '~'`)
      .orderBy("log_marks.kind")
      .limit(1);
  const { rows } = await sql<{ kind: string }>`
    with recursive starts (start) as (${valuesOf(starts.map((start) => [start]))}),
    kinds (start, kind) as (
      select start, ${next(sql`start`)} from starts
      union all select start, ${next(sql`kinds.kind`)} from kinds where kind is not null
    )
    select kind from kinds where kind is not null limit ${MOST_AT_ONCE + 1}`.execute(db.sql);
  if (rows.length > MOST_AT_ONCE) return undefined;
  return rows.map((row) => row.kind).filter((kind) => type === undefined || typeOf(kind) === type);
}

function typeOf(kind: string): string {
  return kind.slice(kind.lastIndexOf(" ") + 1);
}

/** The stretches of the newest `count` prefixes that have a mark of one of the kinds, newest first. */
async function newestStretches(
  db: Db,
  owner: Owner,
  kinds: string[],
  { above = "", below = "~" }: IdRange,
  { states }: MarkedSearch,
  count: number,
): Promise<Stretch[]> {
  const width =
    WIDTHS[states.includes("unresolved") ? "unresolved" : owner.endpoint_id ? "endpoint" : "account"];
  const newest = ownMarks(db, owner)
    .select("prefix as value")
    .where("log_marks.kind", "=", sql<string>`kinds.kind`)
    .where("prefix", ">=", above.slice(0, width))
    .where("prefix", "<", below)
    .orderBy("prefix", "desc")
    .limit(count);
  const { rows } = await sql<{ kind: string; prefixes: string | null }>`
    with kinds (kind) as (${valuesOf(kinds.map((kind) => [kind]))})
    select kind, ${joined(newest.distinct())} as prefixes from kinds`.execute(db.sql);

  const typesByPrefix = new Map<string, Set<string>>();
  for (const { kind, prefixes } of rows) {
    const type = owner.endpoint_id ? "" : typeOf(kind);
    for (const prefix of prefixes?.split(" ") ?? [])
      typesByPrefix.set(prefix, (typesByPrefix.get(prefix) ?? new Set<string>()).add(type));
  }
  return newestOf([...typesByPrefix.keys()], count).flatMap((prefix) =>
    [...(typesByPrefix.get(prefix) ?? [])].map((type) => ({ prefix, type })),
  );
}

async function readStretches(db: Db, owner: Owner, stretches: Stretch[], search: MarkedSearch) {
  const { states, range, matches, limit } = search;
  const table = tableOf(search);
  const column = owner.endpoint_id ? "endpoint_id" : table === "events" ? "type" : "event_type";
  const onlyFailures = states.every((state) => state === "failed" || state === "unresolved");
  const rowsOfTable = db.sql
    .selectFrom(onlyFailures && !owner.endpoint_id ? failuresByType(db) : table)
    .select("id as value");
  const newest = alongIndex(rowsOfTable, column, sql<string>`indexed`, matches)
    .$if(!owner.endpoint_id, (rows) => rows.where("account", "=", owner.account))
    .$if(onlyFailures, (rows) => rows.where(sql<SqlBool>`status = 'failed'`))
    // PostgreSQL would take a plain pair of bounds for so few rows that any index will do.
    .where(sql<SqlBool>`(id, 0) >= (above, 0) and id < below`)
    .orderBy("id", "desc")
    .limit(limit);
  const bounds = stretches.map(({ prefix, type }) => {
    const { above = "", below = "" } = narrowest([prefix, range.above], [`${prefix}~`, range.below]);
    return [owner.endpoint_id || type, above, below];
  });
  const { rows } = await sql<{ ids: string | null }>`
    with stretches (indexed, above, below) as (${valuesOf(bounds)})
    select ${joined(newest)} as ids from stretches`.execute(db.sql);
  return newestOf(
    rows.flatMap((row) => row.ids?.split(" ") ?? []),
    limit,
  );
}

/** A subquery's values as one text. SQLite has no lateral join, so this is how each row gets a short list of its own. */
function joined(values: Expression<unknown>): RawBuilder<string | null> {
  return sql`(select string_agg(value, ' ') from ${values} as newest)`;
}

function valuesOf(rows: string[][]): RawBuilder<unknown> {
  return sql`values ${sql.join(rows.map((row) => sql`(${sql.join(row)})`))}`;
}

function newestOf(ids: string[], count: number): string[] {
  return ids.sort().reverse().slice(0, count);
}
