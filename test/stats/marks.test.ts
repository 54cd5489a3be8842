// A search that goes by marks must find exactly what a look at every row would, whatever state the marks are in.

import { type KyselyPlugin, sql } from "kysely";
import pg from "pg";
import { describe, expect, onTestFinished, test } from "vitest";
import { DAY, HOUR } from "../../src/rules/duration.ts";
import { takesIn } from "../../src/rules/event-types.ts";
import { firstIdAt } from "../../src/rules/ids.ts";
import { reads } from "../../src/rules/modules.ts";
import type { Db } from "../../src/store/db.ts";
import { countFinished, type DeliveryFilter, listDeliveries } from "../../src/store/log/deliveries.ts";
import { listEvents } from "../../src/store/log/events.ts";
import { markHistory, purgeMarks } from "../../src/store/log/marks-upkeep.ts";
import type { Page } from "../../src/store/page.ts";
import type { DeliveryRow, QueueRow } from "../../src/store/tables.ts";
import type { View } from "../../src/store/view.ts";
import { count, emptied } from "../durability/rows.ts";
import { loadSample } from "../formats/load.ts";
import { whileTimePasses } from "../notices/harness.ts";
import { startRelay } from "../support/relay.ts";
import { databases } from "../support/storage.ts";
import {
  ACCOUNT,
  deliveryFilters,
  NOW,
  TIMES,
  TYPES,
  type UnevenLog,
  unevenLog,
  VIEWS,
  viewOf,
} from "./uneven-log.ts";

const AUDIT = viewOf(["audit"]);

describe.each(databases)("on %s", (database) => {
  test("every combination of filters pages through exactly the rows that match", async () => {
    const log = await unevenLog(database, 120);
    for (const view of VIEWS) {
      for (const filter of deliveryFilters(log)) {
        const found = await allPages((cursor) =>
          listDeliveries(log.db, view, { ...filter, cursor, limit: 9 }),
        );
        expect(found, JSON.stringify([view, filter])).toEqual(deliveriesMatching(log, view, filter));
      }
      for (const request of TYPES.flatMap((type) => TIMES.map((time) => ({ type, ...time })))) {
        const found = await allPages((cursor) => listEvents(log.db, view, { ...request, cursor, limit: 9 }));
        expect(found, JSON.stringify([view, request])).toEqual(eventsMatching(log, view, request));
      }
    }
  }, 120_000);

  test("a page can end in the middle of the rows that share a mark", async () => {
    const log = await unevenLog(database, 1200);
    const view = viewOf(["invoice", "audit"]);
    const request = { updated_after: NOW - 2 * DAY - HOUR, limit: 2 };
    const events = await allPages((cursor) => listEvents(log.db, view, { ...request, cursor }));
    expect(events).toEqual(eventsMatching(log, view, request));
    const deliveries = await allPages((cursor) => listDeliveries(log.db, view, { ...request, cursor }));
    expect(deliveries).toEqual(deliveriesMatching(log, view, request));
  });

  test("a delivery that ends between any two statements of a search is listed once", async () => {
    const log = await unevenLog(database, 120);
    const expected = deliveriesMatching(log, AUDIT, {});
    const row = log.pending.find(({ module }) => module === "audit") as QueueRow;
    const { epoch: _epoch, turn: _turn, due_at: _due, ...delivery } = row;
    const { sql: plain } = log.db;
    async function end() {
      await plain.deleteFrom("queue").where("id", "=", row.id).execute();
      await plain
        .insertInto("deliveries")
        .values({ ...delivery, status: "failed", resent: false })
        .execute();
    }
    await atEachStatement(log.db, end, async (db) => {
      expect(await allPages(() => listDeliveries(db, AUDIT, { limit: 50 }))).toEqual(expected);
      await plain.deleteFrom("deliveries").where("id", "=", row.id).execute();
      await plain
        .deleteFrom("log_marks")
        .where("prefix", "in", [row.id.slice(0, 8), row.id.slice(0, 9)])
        .where("kind", "like", "failed audit %")
        .execute();
      await plain
        .insertInto("queue")
        .values(row)
        .onConflict((conflict) => conflict.doNothing())
        .execute();
    });
  });

  test.each(["events", "deliveries"] as const)(
    "%s that are deleted during a search do not end the list early",
    async (table) => {
      const log = await unevenLog(database, 120);
      const view = viewOf(["invoice"]);
      const list = table === "events" ? listEvents : listDeliveries;
      async function deleteNewest() {
        const newest = log.db.sql
          .selectFrom(table)
          .select("id")
          .where("module", "=", "invoice")
          .orderBy("id", "desc")
          .limit(1);
        await log.db.sql.deleteFrom(table).where("id", "in", newest).execute();
      }
      await atEachStatement(log.db, deleteNewest, async (db) => {
        expect((await list(db, view, { limit: 3 })).has_more).toBe(true);
      });
    },
  );

  test("a failure that is resent or deleted leaves no mark for the count of unresolved ones to step over", async () => {
    const { db, storage } = await unevenLog(database, 120);
    const unresolved = () => countFinished(db, viewOf(["invoice"]), { status: "failed", latest: true }, 1000);
    const marks = () => count(storage, "log_marks where kind like 'unresolved invoice %'");
    expect([await unresolved(), await marks()]).toEqual([30, 60]);
    const half = firstIdAt("dlv", NOW - 10 * DAY);
    await db.sql.updateTable("deliveries").set({ resent: true }).where("id", "<", half).execute();
    expect([await unresolved(), await marks()]).toEqual([15, 30]);
    await db.sql.deleteFrom("deliveries").execute();
    expect([await unresolved(), await marks()]).toEqual([0, 0]);
  });

  test("history from before the upgrade is found while it is being marked, and ends with the same marks", async () => {
    const log = await unevenLog(database, 1200);
    const marks = await marksIn(log.db);
    await unmark(log);
    let steps = 0;
    for (let more = true; more; steps++) {
      expect(await allPages(() => listEvents(log.db, AUDIT, { limit: 50 }))).toEqual(
        eventsMatching(log, AUDIT, {}),
      );
      expect(await allPages(() => listDeliveries(log.db, AUDIT, { limit: 50 }))).toEqual(
        deliveriesMatching(log, AUDIT, {}),
      );
      more = await markHistory(log.db);
    }
    expect(steps).toBeGreaterThan(4);
    expect(await marksIn(log.db)).toEqual(marks);
  });

  test("the migration leaves every row of a released store to be marked", async () => {
    const { storage, migrate } = await loadSample("1", database);
    await migrate();
    for (const table of ["events", "deliveries"]) {
      const unmarked = `${table} where id < (select value from meta where name = 'unmarked_${table}')`;
      expect(await count(storage, unmarked)).toBe(await count(storage, table));
      expect(await count(storage, table)).toBeGreaterThan(0);
    }
  });

  test("a node marks old history by itself, and erasing an account erases its marks alone", async () => {
    const log = await unevenLog(database, 1200);
    await unmark(log);
    const relay = await startRelay({ storage: log.storage });
    await emptied(log.storage, "meta where name like 'unmarked%'");
    const before = await marksIn(log.db);
    expect(before.filter(({ account }) => account === ACCOUNT).length).toBeGreaterThan(1000);
    await relay.request("DELETE", `/admin/v1/accounts/${ACCOUNT}`);
    expect(await marksIn(log.db)).toEqual(before.filter(({ account }) => account !== ACCOUNT));
  });

  test("the purge takes marks after their rows, and spares those of an event that outlasts retention", async () => {
    const log = await unevenLog(database, 1200);
    const { db } = log;
    const cutoff = NOW - 5 * DAY;
    const view = { ...AUDIT, keptSince: cutoff };
    const waiting = db.sql.selectFrom("queue").select("event_id");
    await db.sql.deleteFrom("deliveries").where("created_at", "<", cutoff).execute();
    await db.sql
      .deleteFrom("events")
      .where("created_at", "<", cutoff)
      .where("id", "not in", waiting)
      .execute();
    const listed = await listEvents(db, view, { limit: 50 });
    expect(listed.data.some((event) => event.created_at < cutoff - DAY)).toBe(true);
    while (await purgeMarks(db, cutoff));
    expect(await listEvents(db, view, { limit: 50 })).toEqual(listed);

    const relay = await startRelay({ storage: log.storage, env: { RELAY_RETENTION: "1d" } });
    const old = `log_marks where prefix < '${firstIdAt("dlv", NOW - 2 * DAY)}'
      or kind like 'event %' and prefix < '${firstIdAt("evt", NOW - 18 * DAY)}'`;
    await whileTimePasses(relay, "the purge", async () => (await count(relay, old)) === 0);
  });
});

test.runIf(databases.includes("postgres"))(
  "two transactions that need the same new mark do not wait for each other",
  async () => {
    const { db, settings } = await unevenLog("postgres", 20);
    const other = new pg.Client(settings.databaseUrl);
    await other.connect();
    onTestFinished(() => other.end());
    const publish = (n: number) =>
      `insert into relay.events values ('${firstIdAt("evt", NOW)}${n}', '${ACCOUNT}', 'new.type', 'new', null, ${NOW}, '{}')`;
    await other.query(`begin; ${publish(1)}`);
    await sql.raw(`set lock_timeout = '1s'; ${publish(2)}`).execute(db.sql);
    await other.query("rollback");
    expect((await listEvents(db, viewOf(["new"]), { limit: 5 })).data).toHaveLength(1);
  },
);

async function allPages(
  read: (cursor: string | undefined) => Promise<Page<{ id: string }>>,
): Promise<string[]> {
  const ids: string[] = [];
  for (let cursor: string | undefined; ; ) {
    const page = await read(cursor);
    ids.push(...page.data.map(({ id }) => id));
    if (page.next_cursor === null) return ids;
    cursor = page.next_cursor;
  }
}

function deliveriesMatching(log: UnevenLog, view: View, filter: Partial<DeliveryFilter>): string[] {
  const pending = log.pending.map((row) => ({ ...row, status: "pending", resent: false }));
  const rows = [...log.finished, ...pending].filter(
    (row) =>
      (["status", "endpoint_id"] as const).every((key) => (filter[key] ?? row[key]) === row[key]) &&
      takesIn(filter.event_type ?? "*", row.event_type) &&
      !(filter.latest && row.resent),
  );
  return newestVisible(rows, view, filter);
}

function eventsMatching(
  log: UnevenLog,
  view: View,
  filter: Partial<DeliveryFilter> & { type?: string },
): string[] {
  const rows = log.events.filter(({ type }) => takesIn(filter.type ?? "*", type));
  return newestVisible(
    rows.map((row) => ({ ...row, updated_at: row.created_at })),
    view,
    filter,
  );
}

function newestVisible(
  rows: Pick<DeliveryRow, "id" | "account" | "module" | "updated_at">[],
  view: View,
  { updated_after = 0, updated_before = Infinity }: Partial<DeliveryFilter>,
): string[] {
  return rows
    .filter((row) => row.account === (view.account ?? row.account) && reads(view.modules, row.module))
    .filter((row) => row.updated_at > updated_after && row.updated_at < updated_before)
    .map((row) => row.id)
    .sort()
    .reverse();
}

function marksIn(db: Db) {
  const columns = ["account", "endpoint_id", "kind", "prefix"] as const;
  const marks = db.sql.selectFrom("log_marks").select(columns).distinct();
  return marks.orderBy(sql.raw(columns.join())).execute();
}

/** Leaves the store as the migration does when it finds a history. */
async function unmark({ storage }: UnevenLog): Promise<void> {
  await storage.query("delete from log_marks");
  await storage.query(
    "insert into meta values ('unmarked_events', 'evt_~'), ('unmarked_deliveries', 'dlv_~')",
  );
}

/** Runs `search` once for each of its statements, with `change` made just after that statement. */
async function atEachStatement(db: Db, change: () => Promise<void>, search: (db: Db) => Promise<void>) {
  for (let chosen = 1, statements = 1; chosen <= statements; chosen++) {
    statements = 0;
    const plugin: KyselyPlugin = {
      transformQuery: ({ node }) => node,
      async transformResult({ result }) {
        if (++statements === chosen) await change();
        return result;
      },
    };
    await search({ ...db, sql: db.sql.withPlugin(plugin) });
  }
}
