// How marks are written; marks.ts says what they are for. Triggers write them, and not Relay's own code,
// so that no row can lack its marks: not one from a node of an earlier version, nor one loaded by SQL.
// All of this is part of a migration, and so must not be edited once it has been released.

import type { SchemaWords } from "../db.ts";

export type MarkedTable = "events" | "deliveries";

/** How many characters of an id a mark keeps: about four hours' worth of ids, four minutes', or one id. */
export const WIDTHS = { account: 8, endpoint: 9, unresolved: 100 };

/** Not a plain comparison, or one account's search could take the index that has every account's marks. */
export const IS_ACCOUNT_MARK = "length(endpoint_id) = 0";

/** The columns of one mark, as SQL expressions. */
export type MarkColumns = [account: string, endpoint_id: string, kind: string, prefix: string];

export function isUnresolved(row: string): string {
  return `${row}.status = 'failed' and not ${row}.resent`;
}

/** The marks that every row of the table has. `row` is the name by which the SQL knows the row. */
export function marksOf(table: MarkedTable, row: string): MarkColumns[] {
  const prefix = (width: number) => `substr(${row}.id, 1, ${width})`;
  if (table === "events")
    return [
      [`${row}.account`, "''", `'event ' || ${row}.module || ' ' || ${row}.type`, prefix(WIDTHS.account)],
    ];
  const kind = `${row}.status || ' ' || ${row}.module || ' ' || ${row}.event_type`;
  return [
    [`${row}.account`, "''", kind, prefix(WIDTHS.account)],
    [`${row}.account`, `${row}.endpoint_id`, kind, prefix(WIDTHS.endpoint)],
  ];
}

/**
 * A failure that has not been resent has two more marks, which name it alone. A resend can therefore remove
 * them without asking whether another row still needs them.
 */
export function unresolvedMarksOf(row: string): MarkColumns[] {
  const kind = `'unresolved ' || ${row}.module || ' ' || ${row}.event_type`;
  return ["''", `${row}.endpoint_id`].map((endpoint) => [`${row}.account`, endpoint, kind, `${row}.id`]);
}

/** The row of `meta` that exists while some rows of the table have no marks yet. They all sort before its value. */
export function unmarkedName(table: MarkedTable): string {
  return `unmarked_${table}`;
}

export function marksSchema({ id, clustered, database }: SchemaWords): string[] {
  return [
    `create table log_marks (
       account ${id} not null, endpoint_id ${id} not null, kind ${id} not null, prefix ${id} not null,
       writer integer not null, primary key (account, endpoint_id, kind, prefix, writer)
     ) ${clustered}`,
    "create index log_marks_by_end on log_marks ((prefix || '~'))",
    `create index log_marks_by_kind on log_marks (kind, prefix, account) where ${IS_ACCOUNT_MARK}`,
    ...(database === "sqlite" ? sqliteTriggers() : postgresTriggers()),
    // Creating a trigger waits for those who are writing to its table, so every row is either here by now or gets marks.
    ...(["events", "deliveries"] as const).map(
      (table) =>
        `insert into meta select '${unmarkedName(table)}', id || '~' from ${table} order by id desc limit 1`,
    ),
  ];
}

function sqliteTriggers(): string[] {
  const add = (marks: MarkColumns[]) =>
    marks.map((mark) => `insert or ignore into log_marks values (${mark}, 0);`).join("\n");
  return [
    `create trigger mark_events after insert on events begin ${add(marksOf("events", "new"))} end`,
    `create trigger mark_deliveries after insert on deliveries begin ${add(marksOf("deliveries", "new"))} end`,
    `create trigger mark_unresolved after insert on deliveries when ${isUnresolved("new")}
     begin ${add(unresolvedMarksOf("new"))} end`,
    `create trigger unmark_resent after update of resent on deliveries when ${isUnresolved("old")} and new.resent
     begin ${removeUnresolved("log_marks")} end`,
    `create trigger unmark_deleted after delete on deliveries when ${isUnresolved("old")}
     begin ${removeUnresolved("log_marks")} end`,
  ];
}

function postgresTriggers(): string[] {
  // A function keeps its plans, and one made while the table was small would go on reading all of it.
  const define = (name: string, body: string) =>
    `create function ${name}() returns trigger language plpgsql
     set enable_seqscan = off set enable_hashjoin = off set enable_mergejoin = off set jit = off
     as $$ begin ${body} return null; end $$`;
  // Two transactions that insert the same key wait for each other, so one account's large batch could hold up a
  // group of publishes. With the server process in the key, each writes a mark of its own instead.
  const add = (selects: string[]) =>
    `insert into relay.log_marks
     select *, pg_backend_pid() from (${selects.join(" union all ")}) as mark (account, endpoint_id, kind, prefix)
     where not exists (
       select from relay.log_marks as known
       where (known.account, known.endpoint_id, known.kind, known.prefix) = (mark.account, mark.endpoint_id, mark.kind, mark.prefix)
       offset 0
     );`;
  const select = (mark: MarkColumns) => `select distinct ${mark} from added`;
  const unresolved = unresolvedMarksOf("added").map(
    (mark) => `${select(mark)} where ${isUnresolved("added")}`,
  );
  return [
    define("mark_events", add(marksOf("events", "added").map(select))),
    define("mark_deliveries", add([...marksOf("deliveries", "added").map(select), ...unresolved])),
    define("unmark_resent", removeUnresolved("relay.log_marks")),
    // Once for a whole slice of the purge, since calling a function costs more than deleting a mark. Not as a join,
    // whose plan would depend on how many marks there were at first.
    define(
      "unmark_deleted",
      `for old in select * from gone where ${isUnresolved("gone")} loop ${removeUnresolved("relay.log_marks")} end loop;`,
    ),
    ...["events", "deliveries"].map(
      (table) =>
        `create trigger mark_${table} after insert on ${table} referencing new table as added
         for each statement execute function mark_${table}()`,
    ),
    `create trigger unmark_resent after update of resent on deliveries
     for each row when (${isUnresolved("old")} and new.resent) execute function unmark_resent()`,
    `create trigger unmark_deleted after delete on deliveries referencing old table as gone
     for each statement execute function unmark_deleted()`,
  ];
}

function removeUnresolved(marks: string): string {
  return unresolvedMarksOf("old")
    .map((mark) => `delete from ${marks} where (account, endpoint_id, kind, prefix) = (${mark});`)
    .join("\n");
}
