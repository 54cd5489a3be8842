// The queries behind the dashboard's screens must not grow with the log. bench/screens.ts times them.

import { CompiledQuery, type KyselyPlugin } from "kysely";
import { expect, onTestFinished, test } from "vitest";
import { BIG_ACCOUNT, connect, RARE_TYPE, seedHistory } from "../../bench/history.ts";
import { stepsOf, UTC } from "../../src/rules/chart-steps.ts";
import { DAY, HOUR } from "../../src/rules/duration.ts";
import { loadSettings } from "../../src/settings/settings.ts";
import type { Db } from "../../src/store/db.ts";
import { type DeliveryFilter, listDeliveries } from "../../src/store/log/deliveries.ts";
import { listEvents } from "../../src/store/log/events.ts";
import { readStats } from "../../src/store/stats/stats.ts";
import { prepareNode } from "../support/node.ts";
import { type Database, databases } from "../support/storage.ts";

/** Enough that PostgreSQL prefers an index where there is one. */
const DELIVERIES = 10_000;

const EXPLAIN = { sqlite: "explain query plan", postgres: "explain" };
const WHOLE_TABLE =
  /SCAN (deliveries|events|arrivals|attempts|last)\b(?! USING)|Seq Scan on (deliveries|events|arrivals|attempts)\b/;

test.each(databases)("on %s, each screen's queries use the index made for them", async (database) => {
  const { storage, env } = await prepareNode({ database });
  const settings = loadSettings(env);
  const now = Date.now();
  const { side } = await seedHistory(settings, DELIVERIES, now);
  await storage.query("insert into arrivals select id, account, created_at, created_at + 200 from events");
  if (database === "postgres") await storage.query("analyze arrivals");
  const { db, close } = await connect(settings);
  onTestFinished(async () => void (await close()));

  const view = (account: string | null) => ({ account, modules: ["*"], keptSince: now - 30 * DAY });
  const deliveries = (account: string | null, filter: Partial<DeliveryFilter>) => (db: Db) =>
    listDeliveries(db, view(account), { limit: 5, ...filter });
  const events = (account: string | null, type?: string) => (db: Db) =>
    listEvents(db, view(account), { limit: 5, type });
  const stats = { ...stepsOf("24h", UTC, now, 0), endpointId: undefined, mostEndpoints: 20, now };

  const expected: [RegExp, (db: Db) => Promise<unknown>][] = [
    [/deliveries_by_account/, deliveries("quiet", {})],
    [/unresolved/, deliveries(BIG_ACCOUNT, { status: "failed", latest: true })],
    [/unresolved/, deliveries(null, { status: "failed", latest: true })],
    [/failed_by_endpoint/, deliveries(BIG_ACCOUNT, { status: "failed", endpoint_id: "ep_quiet" })],
    [/deliveries_by_endpoint/, deliveries(BIG_ACCOUNT, { endpoint_id: "ep_quiet" })],
    [/deliveries_by_event/, deliveries(BIG_ACCOUNT, { event_id: "evt_any" })],
    [/deliveries_by_type/, deliveries(BIG_ACCOUNT, { event_type: RARE_TYPE })],
    [/log_marks_by_kind/, deliveries(null, { event_type: "never.published" })],
    [/deliveries_by_type/, deliveries(BIG_ACCOUNT, { event_type: RARE_TYPE, endpoint_id: side })],
    [/ended_late/, deliveries(BIG_ACCOUNT, { updated_after: now + HOUR })],
    [/events_by_account/, events("quiet")],
    [/arrived_late/, (db) => listEvents(db, view(BIG_ACCOUNT), { limit: 5, updated_after: now + HOUR })],
    [/log_marks_by_kind/, events(null, "never.published")],
    [/events_by_type/, events(BIG_ACCOUNT, "never.published")],
    [/rollups USING PRIMARY KEY|rollups_(pkey|by_time)/, (db) => readStats(db, view(BIG_ACCOUNT), stats)],
    [/rollups_by_time/, (db) => readStats(db, view(null), stats)],
  ];
  for (const [index, read] of expected) {
    const plans = await plansOf(db, database, read);
    expect.soft(plans).toMatch(index);
    expect.soft(plans).not.toMatch(WHOLE_TABLE);
    expect.soft(plans, "all the rollups of a span").not.toContain("(span=?)");
  }
});

/** The plans of all the statements that `read` runs. */
async function plansOf(db: Db, database: Database, read: (db: Db) => Promise<unknown>): Promise<string> {
  const built = new Map<object, CompiledQuery>();
  const executed: CompiledQuery[] = [];
  const recorder: KyselyPlugin = {
    transformQuery({ node, queryId }) {
      built.set(queryId, db.sql.getExecutor().compileQuery(node, queryId));
      return node;
    },
    async transformResult({ result, queryId }) {
      executed.push(built.get(queryId) as CompiledQuery);
      return result;
    },
  };
  await read({ ...db, sql: db.sql.withPlugin(recorder) });

  const plans = [];
  for (const { sql, parameters } of executed)
    plans.push(
      (await db.sql.executeQuery(CompiledQuery.raw(`${EXPLAIN[database]} ${sql}`, [...parameters]))).rows,
    );
  return JSON.stringify(plans, null, 1);
}
