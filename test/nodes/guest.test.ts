import { readFileSync } from "node:fs";
import { restore } from "../formats/load.ts";
import { sampleFiles } from "../formats/sample.ts";
import { postgresStorage } from "../support/storage.ts";
// Relay shares its PostgreSQL with the application, and with whatever else is set up there.

import { describe, expect, onTestFinished, test } from "vitest";
import { Pool } from "../../src/store/postgres/pool.ts";
import { migratePostgres } from "../../src/store/postgres/schema.ts";
import { ACCOUNTS } from "../access/harness.ts";
import { edit, eventIdOf, pendingFallsTo } from "../delivery/harness.ts";
import { count, emptied } from "../durability/rows.ts";
import { loadSample } from "../formats/load.ts";
import { connect, drained, publishText, setUp } from "../options/transaction-harness.ts";
import { hasPgBouncer, startPgBouncer } from "../support/pgbouncer.ts";
import { queryPostgres, startPostgres } from "../support/postgres.ts";
import { ACCOUNT, databases, startRelay } from "../support/relay.ts";
import { waitFor } from "../support/wait.ts";
import { createPostgres } from "./harness.ts";

const SESSIONS = "pg_stat_activity where datname = current_database()";
const LISTENERS = `${SESSIONS} and query = 'listen relay_wakeups'`;

describe.runIf(databases.includes("postgres"))("in PostgreSQL", () => {
  test("no notification ends a node, or keeps an endpoint from its webhooks", async () => {
    const { relay, app, endpoint, receiver, storage } = await setUp();
    await relay.publish();
    await waitFor("the node to listen", () => count(storage, LISTENERS));
    const [node] = await storage.query<{ id: string }>("select id from nodes");
    const real = { endpoint_id: endpoint.id, account: ACCOUNT, version: 0, owner: node?.id };
    const wakeups = [null, 1, {}, { ...real, endpoint_id: "\0" }, { ...real, version: 2 ** 40 }];
    const payloads = [
      {},
      null,
      [],
      { wakeups: 1 },
      { wakeups: "a" },
      ...wakeups.map((each) => ({ wakeups: [each] })),
    ];
    for (const payload of ["", "{", ...payloads.map((each) => JSON.stringify(each))])
      await app.query("select pg_notify('relay_wakeups', $1)", [payload]);

    // Only a wake-up tells the node of this, so its arrival shows that the others have been heard.
    const other = await startRelay({ storage, clock: relay.clock });
    await other.publish();
    await receiver.received(2);
    expect(relay.logs.filter((line) => line.level >= 40)).toEqual([]);
  });

  test("the tables that every event passes through are vacuumed on a budget of their own", async () => {
    const { storage } = await setUp();
    const quick = await storage.query<{ relname: string }>(
      "select relname from pg_class where 'autovacuum_vacuum_cost_limit=2000' = any(reloptions) order by 1",
    );
    expect(quick.map((table) => table.relname)).toEqual(["attempts", "deliveries", "events", "queue"]);
  });

  test("every table has a replica identity, so all works under a publication of all tables", async () => {
    const { relay, app, receiver, storage } = await setUp();
    const keyless = `pg_tables where schemaname = 'relay' and not exists (
      select from pg_index where indrelid = format('relay.%I', tablename)::regclass and indisprimary)`;
    expect(await storage.query(`select tablename from ${keyless}`)).toEqual([]);
    await app.query("create publication everything for all tables");
    await publishText(app, ACCOUNT, "a", "1");
    await drained(relay);
    expect(receiver.requests).toHaveLength(1);
    expect((await relay.request("DELETE", `${ACCOUNTS}/${ACCOUNT}`)).status).toBe(204);
  });

  test("at an ordered endpoint, an event over HTTP follows those that relay.publish() committed earlier", async () => {
    const { relay, app, endpoint, receiver } = await setUp();
    await edit(relay, endpoint, { ordered: true });
    const ids: string[] = [];
    // The clock stands still, so nothing but the publish over HTTP looks at the outbox.
    for (const size of [1, 300]) {
      const { rows } = await app.query(
        `select relay.publish('${ACCOUNT}', 'a', '1') as id from generate_series(1, ${size})`,
      );
      ids.push(...rows.map((row) => row.id), (await relay.publish()).id);
    }
    await pendingFallsTo(relay, 0);
    expect(receiver.requests.map(eventIdOf)).toEqual(ids);
  });

  test("an upgrade that waits for an open transaction lets the application's others go on", async () => {
    const { storage, start } = await loadSample("1", "postgres");
    const url = "RELAY_DATABASE_URL" in storage.env ? storage.env.RELAY_DATABASE_URL : "";
    const [app, other] = [await connect(url), await connect(url)];
    await app.query("begin");
    await publishText(app, "newcomer", "a", "1");

    const starting = start();
    await waitFor("the upgrade to wait", () => count(storage, `${SESSIONS} and wait_event_type = 'Lock'`));
    await publishText(other, "newcomer", "a", "2");
    await app.query("commit");
    await starting;
    await expect.poll(() => count(storage, "events where account = 'newcomer'")).toBe(2);
  });

  test("an upgrade makes a long autovacuum give way", async () => {
    const { url, destroy } = await startPostgres({ durable: false });
    onTestFinished(destroy);
    await restore(postgresStorage(url), readFileSync(sampleFiles("1", "postgres").data));
    await queryPostgres(
      url,
      `alter table events set (autovacuum_vacuum_cost_delay = 100, autovacuum_vacuum_cost_limit = 1);
       insert into events select n, 'a', 'a', 'a', null, 0, repeat('x', 1000) from generate_series(1, 20000) as n`,
    );
    await queryPostgres(url, "alter system set autovacuum_naptime = 1");
    await queryPostgres(url, "select pg_reload_conf()");
    const vacuums = "select from pg_stat_progress_vacuum where relid = 'events'::regclass";
    await waitFor("the vacuum to begin", async () => (await queryPostgres(url, vacuums)).length);

    await migratePostgres(url);
    expect(await queryPostgres(url, "select from meta where name = 'version' and value = '1'")).toEqual([]);
  });

  test.each(["directly", ...(hasPgBouncer() ? ["through PgBouncer"] : [])])(
    "the server ends a query that Relay has given up on, %s",
    async (route) => {
      const storage = await createPostgres();
      const url = route === "directly" ? storage.url : await startPgBouncer(storage.url);
      const pool = new Pool(url, { size: 1, timeoutMs: 500 });
      onTestFinished(() => pool.close());
      for (const way of ["read", "transaction"] as const) {
        const slow = pool[way]((connection) => connection.query("select pg_sleep(600)"));
        await expect(slow).rejects.toMatchObject({ code: "unavailable" });
        await emptied(storage, `${SESSIONS} and wait_event = 'PgSleep'`);
      }
    },
  );

  test.runIf(hasPgBouncer())(
    "a node listens behind a pooler in session mode, and says so where it cannot",
    async () => {
      const storage = await createPostgres();
      const behind = async (mode: "session" | "transaction") =>
        startRelay({ storage, env: { RELAY_DATABASE_LISTEN_URL: await startPgBouncer(storage.url, mode) } });
      const [session, transaction] = [await behind("session"), await behind("transaction")];
      const warning = (line: { msg: string }) => line.msg.includes("RELAY_DATABASE_LISTEN_URL");
      await waitFor("the warning", () => transaction.logs.some(warning));
      await expect.poll(() => count(storage, LISTENERS)).toBe(1);
      expect(session.logs.some(warning)).toBe(false);
    },
  );
});
