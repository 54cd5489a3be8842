// Counts the rows that each search reads. A search that scanned would read thousands of them.

import { join } from "node:path";
import { sql } from "kysely";
import { expect, onTestFinished, test, vi } from "vitest";
import { listAuditLog } from "../../src/engine/list-audit-log.ts";
import { stepsOf, UTC } from "../../src/rules/chart-steps.ts";
import { HOUR } from "../../src/rules/duration.ts";
import { firstIdAt } from "../../src/rules/ids.ts";
import { reads } from "../../src/rules/modules.ts";
import type { Db } from "../../src/store/db.ts";
import { listDeliveries } from "../../src/store/log/deliveries.ts";
import { listEvents } from "../../src/store/log/events.ts";
import { purgeDeliveries } from "../../src/store/log/purge.ts";
import { openDatabase, sqliteDb } from "../../src/store/sqlite/connection.ts";
import { readStats } from "../../src/store/stats/stats.ts";
import { times } from "../api/helpers.ts";
import { idAt, numbersUpTo } from "../isolation/harness.ts";
import { databases } from "../support/storage.ts";
import {
  deliveryFilters,
  NOW,
  OPERATOR,
  TIMES,
  TYPES,
  type UnevenLog,
  unevenLog,
  VIEWS,
} from "./uneven-log.ts";

const SIZE = 20_000;
/** A search may count up to 500 rows to choose its way. Going through a common kind would take 3,000 or more. */
const MOST_ROWS = 1000;
const limit = 5;

type Meter = (read: (db: Db) => Promise<unknown>) => Promise<number>;

test.each(databases)(
  "on %s, a page of the audit log reads little, also of a target that accounts share",
  async (database) => {
    const log = await unevenLog(database, 10);
    const rarely = (rare: string, common: string) => `case when n <= 3 then '${rare}' else '${common}' end`;
    await log.storage.query(`${numbersUpTo(SIZE)} insert into audit_log
    select '${firstIdAt("aud", NOW)}' || (10000000000000 + n), ${rarely("quiet", "busy")}, ${rarely("member.created", "member.updated")},
      'admin', 'operator', null, ${rarely("dana", "eli")}, null, '[]', 0, '{}' from numbers`);
    if (database === "postgres") await log.storage.query("analyze audit_log");
    const rowsRead = database === "sqlite" ? sqliteMeter(log) : await postgresMeter(log);
    const caller = { ...OPERATOR, kind: "operator", webhooks: "write", readOnly: false } as const;
    const searches = [
      ...[{}, { target_id: "admin" }, { actor: "dana" }].map((filter) => ["quiet", filter] as const),
      ...[{}, { target_id: "admin" }, { actor: "dana" }, { action: "member.created" }].map(
        (filter) => [null, filter] as const,
      ),
    ];
    for (const [account, filter] of searches) {
      for (const cursor of [undefined, firstIdAt("aud", NOW + 1)]) {
        const read = (db: Db) =>
          listAuditLog(db, { ...OPERATOR, account }, caller, { ...filter, cursor, limit });
        expect.soft(await rowsRead(read), JSON.stringify([account, filter, cursor])).toBeLessThan(MOST_ROWS);
      }
    }
  },
);

test.each(databases)(
  "on %s, no search reads more than a small part of a long history",
  async (database) => {
    const log = await unevenLog(database, SIZE);
    const rowsRead = database === "sqlite" ? sqliteMeter(log) : await postgresMeter(log);
    const scans: string[] = [];
    async function check(search: unknown[], most: number, read: (db: Db) => Promise<unknown>) {
      const rows = await rowsRead(read);
      if (rows > most) scans.push(`${rows} rows for ${JSON.stringify(search)}`);
    }

    const everything = (db: Db) =>
      db.sql.selectFrom("deliveries").select("id").where("size", "=", 0).execute();
    expect(await rowsRead(everything)).toBeGreaterThan(SIZE);

    for (const view of VIEWS) {
      for (const filter of deliveryFilters(log)) {
        await check([view, filter], MOST_ROWS, (db) => listDeliveries(db, view, { ...filter, limit }));
      }
      for (const request of TYPES.flatMap((type) => TIMES.map((time) => ({ type, ...time, limit })))) {
        await check(["events", view, request], MOST_ROWS, (db) => listEvents(db, view, request));
      }
      for (const endpointId of [undefined, log.main, log.side]) {
        const request = { ...stepsOf("24h", UTC, NOW, 0), endpointId, mostEndpoints: 20, now: NOW };
        // Unresolved failures are counted up to a thousand, and only these modules have that many.
        const most = reads(view.modules, "invoice") ? 5000 : 200;
        await check(["stats", view, endpointId], most, (db) => readStats(db, view, request));
      }
    }
    expect(scans.join("\n")).toBe("");
  },
  120_000,
);

test.each(databases)(
  "on %s, a search across many accounts reads little, and finds the newest",
  async (database) => {
    const log = await unevenLog(database, 20);
    const rows = (count: number, at: number, status: string, type: string) =>
      log.storage.query(`${numbersUpTo(count)}
      insert into deliveries select ${idAt("dlv", at)}, 'account' || n % 500, 'ep', 'evt', ${type}, 'a', 1, 0, 1,
        ${at}, ${at}, '${status}', null, false from numbers`);
    await rows(500, NOW + 1, "succeeded", "'buried'");
    await rows(10_000, NOW + 2, "succeeded", "'type' || n / 500");
    await rows(200, NOW + 3, "failed", "'type0'");
    const rowsRead = database === "sqlite" ? sqliteMeter(log) : await postgresMeter(log);
    async function search(filter: object, [at, newest]: [number, number]) {
      return rowsRead(async (db) => {
        const { data } = await listDeliveries(db, OPERATOR, { ...filter, limit });
        const ids = times(limit, (back) => firstIdAt("dlv", at) + (1e13 + newest - back));
        expect(data.map(({ id }) => id)).toEqual(ids);
      });
    }
    // Ten thousand marks say where successes are. Five hundred say where the buried type is.
    expect(await search({ status: "succeeded" }, [NOW + 2, 10_000])).toBeLessThan(3000);
    expect(await search({ event_type: "buried" }, [NOW + 1, 500])).toBeLessThan(12_000);
  },
);

test.runIf(databases.includes("postgres"))(
  "a slice of the purge reads little, whatever the statistics say and the first slice found",
  async () => {
    const log = await unevenLog("postgres", 20);
    const rows = (count: number, at: number, status: string) =>
      sql
        .raw(`${numbersUpTo(count)}
        insert into relay.deliveries select ${idAt("dlv", at)}, 'a', 'ep', 'evt', 'a', 'a', 1, 0, 1,
          ${at}, ${at}, '${status}', null, false from numbers`)
        .execute(log.db.sql);
    const rowsRead = await postgresMeter(log);
    await rows(2500, NOW + 1, "succeeded");
    await purgeDeliveries(log.db, NOW + HOUR, "", 10_000);
    await rows(5000, NOW + 2, "failed");
    await rowsRead(async () => {});
    const after = firstIdAt("dlv", NOW + 2);
    expect(await rowsRead((db) => purgeDeliveries(db, NOW + HOUR, after, 100))).toBeLessThan(500);
  },
);

/** SQLite keeps no count that the driver shows. So each table is read through a subquery that calls back for each row. */
function sqliteMeter({ settings }: UnevenLog): Meter {
  const database = openDatabase(join(settings.dataDir, "relay.db"), true);
  onTestFinished(() => void database.close());
  let rows = 0;
  database.function("visit", (_key) => ++rows);
  const prepare = database.prepare.bind(database);
  const counted = (_: string, table: string, index = "") =>
    `from (select * from ${table}${index} where visit(${table === "log_marks" ? "prefix" : "id"})) as ${table}`;
  vi.spyOn(database, "prepare").mockImplementation((text) =>
    prepare(
      text.replace(/from "?(events|deliveries|queue|log_marks|audit_log)\b"?( indexed by \w+)?/g, counted),
    ),
  );
  const db = sqliteDb(database);
  return async (read) => {
    rows = 0;
    await read(db);
    return rows;
  };
}

/** PostgreSQL counts the rows that scans of each table and index return, and resets that only between transactions. */
async function postgresMeter({ db }: UnevenLog): Promise<Meter> {
  // The rows that parallel workers read would be counted elsewhere.
  await sql`begin; set local max_parallel_workers_per_gather = 0;
    create temporary table counted as select oid from pg_class where relnamespace = 'relay'::regnamespace`.execute(
    db.sql,
  );
  let before = 0;
  return async (read) => {
    await read(db);
    const { rows } = await sql<{ total: number }>`
      select sum(pg_stat_get_xact_tuples_returned(oid)) as total from counted`.execute(db.sql);
    const total = Number(rows[0]?.total);
    const added = total - before;
    before = total;
    return added;
  };
}
