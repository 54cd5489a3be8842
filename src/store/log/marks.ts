// Some searches fit no index of the log: by module, by a prefix of types, by endpoint and type together, or by type
// across accounts. An index for each would slow every delivery, and could not be built without stopping a large
// Relay. Marks serve them instead.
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
import { distinct, idsOf, indexBy } from "../../runtime/collections.ts";
import type { Db } from "../db.ts";
import { newestForAny, tableOfRows } from "../for-each.ts";
import type { Tables } from "../tables.ts";
import type { View } from "../view.ts";
import { alongIndex, type IdRange, idsWithin, narrowest, type TypeSearch, unindexed } from "./conditions.ts";
import { IS_ACCOUNT_MARK, type MarkedTable, unmarkedName, WIDTHS } from "./marks-schema.ts";

export type MarkState = "event" | "succeeded" | "failed" | "unresolved";

export interface MarkedSearch extends TypeSearch {
  /** Only "succeeded" and "failed" go together. */
  states: MarkState[];
  endpointId?: string;
  range: IdRange;
  /** All that a row must meet. */
  matches: (eb: ExpressionBuilder<Tables, MarkedTable>) => Expression<SqlBool>;
  limit: number;
}

/** Which marks a search reads. An account's own marks have an empty `endpoint_id`. A null account is all of them. */
interface Owner {
  account: string | null;
  endpoint_id: string;
}

/** Ids to look through. `key` leads the index that has them: the endpoint, if the search names one, or else a type. */
type Stretch = { account: string; key: string; prefix: string };

type Marks = ReturnType<typeof marksAt>;

/** Following one mark takes about as long as reading this many rows in order. */
const ROWS_PER_MARK = 10;

/** The ids of the newest rows that match. Undefined while the history from before an upgrade is being marked. */
export async function findMarked(db: Db, view: View, search: MarkedSearch): Promise<string[] | undefined> {
  const [owner, isComplete] = await Promise.all([
    ownerOf(db, view, search),
    isAllMarked(db, tableOf(search)),
  ]);
  if (!isComplete) return undefined;
  if (!owner) return [];
  const kinds = await wantedKinds(db, view, owner, search);
  const found: string[] = [];
  let { below } = search.range;
  // One prefix often fills the page, so the search starts with one, and takes more each time that is not enough.
  for (let count = 1; found.length < search.limit; count = Math.min(count * 4, search.limit)) {
    const prefixes = await newestPrefixes(db, owner, kinds, { ...search.range, below }, search, count);
    if (prefixes.length === 0) break;
    const rest = {
      ...search,
      range: narrowest([search.range.above], [below, `${prefixes[0]}~`]),
      limit: search.limit - found.length,
    };
    const marks = marksAt(db, owner, kinds, prefixes);
    const atOnce = owner.account === null ? await amongNewestRows(db, marks, rest) : undefined;
    if (atOnce) return [...found, ...atOnce];
    found.push(...(await newestIn(db, owner, await stretchesOf(owner, marks, prefixes), rest)));
    below = prefixes.at(-1);
  }
  return found;
}

function tableOf({ states }: MarkedSearch): MarkedTable {
  return states.includes("event") ? "events" : "deliveries";
}

/** Undefined if there is no such endpoint. */
async function ownerOf(db: Db, { account }: View, { endpointId }: MarkedSearch): Promise<Owner | undefined> {
  if (account !== null || endpointId === undefined) return { account, endpoint_id: endpointId ?? "" };
  const endpoint = db.sql.selectFrom("endpoints").select(["account", "id as endpoint_id"]);
  return endpoint.where("id", "=", endpointId).executeTakeFirst();
}

async function isAllMarked(db: Db, table: MarkedTable): Promise<boolean> {
  const unmarked = db.sql.selectFrom("meta").select("name").where("name", "=", unmarkedName(table));
  return (await unmarked.executeTakeFirst()) === undefined;
}

/**
 * What is common has a mark in every busy account, and is found sooner without them. So this tries ever more of
 * the newest rows, while that costs less than following the marks would. Undefined unless they fill the page.
 */
async function amongNewestRows(db: Db, marks: Marks, search: MarkedSearch): Promise<string[] | undefined> {
  const { range, matches, limit } = search;
  const ids = db.sql.selectFrom(tableOf(search)).select("id").orderBy("id", "desc");
  for (let count = limit + 10; await marks.limit(1).offset(count).executeTakeFirst(); count *= 4) {
    const lastTried = ids
      .where(idsWithin(range))
      .limit(1)
      .offset(ROWS_PER_MARK * count);
    const found = await ids
      .where(sql<SqlBool>`id > coalesce(${lastTried}, ${range.above ?? ""})`)
      .where(idsWithin({ below: range.below }))
      .where((eb) => unindexed(matches(eb)))
      .limit(limit)
      .execute();
    if (found.length === limit) return idsOf(found);
  }
  return undefined;
}

function ownMarks(db: Db, { account, endpoint_id }: Owner) {
  const marks = db.sql.selectFrom("log_marks");
  if (account === null) return marks.where(sql.raw<SqlBool>(IS_ACCOUNT_MARK));
  return marks.where("account", "=", account).where("endpoint_id", "=", endpoint_id);
}

/**
 * Steps through the index from each kind to the next, and so reads one mark of each, however many there are.
 * A search for one type needs only the modules, and steps from each of those to the next.
 */
async function wantedKinds(
  db: Db,
  view: View,
  owner: Owner,
  { states, type, typePrefix = "" }: MarkedSearch,
) {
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
  // Trimming every character but the space leaves the state and the module. Each character of a type sorts before ~.
  const withoutType = sql`rtrim(kinds.kind, replace(kinds.kind, ' ', ''))`;
  const passed = type === undefined ? sql<string>`kinds.kind` : sql<string>`${withoutType} || '~'`;
  const { rows } = await sql<{ kind: string }>`
    with recursive starts as ${tableOfRows(
      db,
      starts.map((start) => ({ start })),
    )},
    kinds (start, kind) as (
      select start, ${next(sql`start`)} from starts
      union all select start, ${next(passed)} from kinds where kind is not null
    )
    select kind from kinds where kind is not null`.execute(db.sql);
  const kinds = rows.map(({ kind }) => kind);
  if (type === undefined) return kinds.filter((kind) => typeOf(kind).startsWith(typePrefix));
  return kinds.map((kind) => kind.slice(0, -typeOf(kind).length) + type);
}

function typeOf(kind: string): string {
  return kind.slice(kind.lastIndexOf(" ") + 1);
}

/** The newest `count` prefixes that have a mark of one of the kinds, newest first. */
async function newestPrefixes(
  db: Db,
  owner: Owner,
  kinds: string[],
  { above = "", below = "~" }: IdRange,
  { states }: MarkedSearch,
  count: number,
): Promise<string[]> {
  const width =
    WIDTHS[states.includes("unresolved") ? "unresolved" : owner.endpoint_id ? "endpoint" : "account"];
  const newest = ownMarks(db, owner)
    .select("prefix as found")
    .where("log_marks.kind", "=", sql<string>`each_one.kind`)
    .where("prefix", ">=", above.slice(0, width))
    .where("prefix", "<", below)
    .orderBy("prefix", "desc")
    .limit(count);
  return newestForAny(
    db,
    kinds.map((kind) => ({ kind })),
    newest.distinct(),
    count,
  );
}

function marksAt(db: Db, owner: Owner, kinds: string[], prefixes: string[]) {
  return ownMarks(db, owner)
    .select(["account", "kind", "prefix"])
    .where(db.oneOf("kind", kinds))
    .where(sql<SqlBool>`prefix between ${prefixes.at(-1)} and ${prefixes[0]}`);
}

async function stretchesOf(
  { account, endpoint_id }: Owner,
  marks: Marks,
  prefixes: string[],
): Promise<Stretch[]> {
  if (account !== null && endpoint_id)
    return prefixes.map((prefix) => ({ account, key: endpoint_id, prefix }));
  const stretches = (await marks.execute()).map(({ account, kind, prefix }) => ({
    account,
    key: typeOf(kind),
    prefix,
  }));
  return [...indexBy(stretches, (stretch) => Object.values(stretch).join(" ")).values()];
}

/** With many stretches, the newest row of each is read first. That shows how far back the page can reach. */
async function newestIn(db: Db, owner: Owner, stretches: Stretch[], search: MarkedSearch): Promise<string[]> {
  const { range, limit } = search;
  const heads = stretches.length > 4 * limit ? await readStretches(db, owner, stretches, search, 1) : [];
  // A stretch includes its lower bound, so that row is found again.
  const reach = { ...range, above: heads[limit - 1] ?? range.above };
  return readStretches(db, owner, stretches, { ...search, range: reach }, limit);
}

function readStretches(db: Db, owner: Owner, stretches: Stretch[], search: MarkedSearch, ofEach: number) {
  const { states, range, matches, limit } = search;
  const table = tableOf(search);
  const column = owner.endpoint_id ? "endpoint_id" : table === "events" ? "type" : "event_type";
  const onlyFailures = states.every((state) => state === "failed" || state === "unresolved");
  // Between two ids, SQLite rates the index of a type's failures no better than that of all its rows.
  const rowsOfTable = db.sql
    .selectFrom(onlyFailures && !owner.endpoint_id ? db.indexedBy("deliveries", "failed_by_type") : table)
    .select("id as found");
  const newest = alongIndex(rowsOfTable, column, sql<string>`each_one.key`, matches)
    .$if(!owner.endpoint_id, (rows) => rows.where("account", "=", sql<string>`each_one.account`))
    .$if(onlyFailures, (rows) => rows.where(sql<SqlBool>`status = 'failed'`))
    // PostgreSQL would take a plain pair of bounds for so few rows that any index will do.
    .where(sql<SqlBool>`(id, 0) >= (lowest, 0) and id < below`)
    .orderBy("id", "desc")
    .limit(ofEach);
  const bounds = stretches.map(({ account, key, prefix }) => {
    const { above = "", below = "" } = narrowest([prefix, range.above], [`${prefix}~`, range.below]);
    return { account, key, lowest: above, below };
  });
  return newestForAny(db, bounds, newest, limit);
}
