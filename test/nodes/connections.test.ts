import pg from "pg";
import { describe, expect, onTestFinished, test } from "vitest";
import type { Connection } from "../../src/store/postgres/connection.ts";
import { Pool } from "../../src/store/postgres/pool.ts";
import { count, emptied } from "../durability/rows.ts";
import { spawnRelay } from "../support/process.ts";
import { startReceiver } from "../support/receiver.ts";
import { databases } from "../support/relay.ts";
import { TcpProxy } from "../support/tcp-proxy.ts";
import { waitFor } from "../support/wait.ts";
import { createPostgres, distinctArrivals, publishBatch, startNode } from "./harness.ts";

async function proxyTo(url: string): Promise<TcpProxy> {
  const proxy = await TcpProxy.to(url);
  onTestFinished(() => proxy.close());
  return proxy;
}

describe.runIf(databases.includes("postgres"))("a half-open connection", () => {
  test("gives 503, and then the node recovers", async () => {
    const storage = await createPostgres();
    const proxy = await proxyTo(storage.url);
    const receiver = await startReceiver();
    const node = await startNode(storage, { RELAY_DATABASE_URL: proxy.url });
    await node.createEndpoint({ url: receiver.url });
    await node.publish();
    await emptied(storage, "queue");

    proxy.silence();
    expect(await publishBatch(node, 1)).toMatchObject({ status: 503, headers: { "retry-after": "1" } });
    // Not sooner: if other work held every idle connection, that publish would open a new one and succeed.
    proxy.restore();
    await waitFor("a publish to be taken", async () => (await publishBatch(node, 1)).status === 202);
    await emptied(storage, "queue");
    expect([receiver.requests.length, distinctArrivals(receiver)]).toEqual([2, 2]);
  });

  test("does not keep a stopped process from ending", async () => {
    const storage = await createPostgres();
    const proxy = await proxyTo(storage.url);
    const node = await spawnRelay({ storage, env: { RELAY_DATABASE_URL: proxy.url } });
    await node.deliveries();
    proxy.silence();
    proxy.restore();
    expect(await node.kill("SIGTERM")).toEqual({ code: 0, signal: null });
  });

  test("that went silent within a statement does not hold its lanes for ever", async () => {
    const storage = await createPostgres();
    const node = await startNode(storage);
    const { id } = await node.createEndpoint({ url: (await startReceiver()).url });

    const silent = new pg.Client({ connectionString: storage.url, application_name: "relay" });
    await silent.on("error", () => {}).connect();
    await silent.query("begin; select from relay.lanes for key share");
    // The first of a statement's messages. From here on, the server does not count the session as idle.
    silent.connection.parse({ name: "", text: "select 1", types: [] }, false);

    const edit = () =>
      node.request("PATCH", `/public/v1/webhook_endpoints/${id}`, { body: { max_concurrency: 2 } });
    expect((await edit()).status).toBe(503);
    await waitFor("the edit to go through", async () => (await edit()).status === 200);
  });
});

describe.runIf(databases.includes("postgres"))("pipelined, prepared statements", () => {
  const insert = "insert into numbers values ($1)";
  async function open() {
    const storage = await createPostgres();
    await storage.query("create table numbers (n integer primary key check (n > 0))");
    const pool = new Pool(storage.url, { size: 1, timeoutMs: 10_000, planOnce: true });
    onTestFinished(() => pool.close());
    const insertAll = (...numbers: number[]) =>
      pool.transaction(async (connection) => {
        for (const n of numbers) connection.send(insert, [n]);
      });
    return { pool, insertAll, stored: () => count(storage, "numbers") };
  }

  test("fail the commit with the first error, and can be used again", async () => {
    const { pool, insertAll, stored } = await open();
    const afterFailure = pool.transaction(async (connection) => {
      connection.send("select 1 / $1", [0]);
      connection.send(insert, [1]);
    });
    await expect(afterFailure).rejects.toMatchObject({ code: "22012" });
    // Errors that arrive in one packet must not overtake each other.
    for (let round = 0; round < 20; round++)
      await expect(insertAll(1, -1, 2, 3, 4, 5)).rejects.toMatchObject({ code: "23514" });
    expect(await stored()).toBe(0);
    await insertAll(1, 2);
    expect(await stored()).toBe(2);
  });

  test("are run again after a lost race", async () => {
    const { pool, insertAll, stored } = await open();
    await insertAll(1);
    let tries = 0;
    await pool.transaction(async (connection) => {
      connection.send(insert, [++tries]);
      connection.send(insert, [10]);
    });
    expect([tries, await stored()]).toEqual([2, 3]);
  });

  test("write nothing for a branch that outlives its failed transaction", async () => {
    const { pool, insertAll, stored } = await open();
    let branch: Promise<unknown> = Promise.resolve();
    const work = async (connection: Connection) => {
      branch = connection.query("select 1").then(() => connection.query(insert, [1]));
      await Promise.all([branch, Promise.reject(new Error("Refused"))]);
    };
    await expect(pool.transaction(work)).rejects.toThrow("Refused");
    await branch.catch(() => {});
    await insertAll(2);
    expect(await stored()).toBe(1);
  });

  test("report a session that ended before its commit as unavailable storage", async () => {
    const { pool, insertAll, stored } = await open();
    const ended = pool.transaction(async (connection) => {
      connection.send(insert, [1]);
      connection.send("select pg_terminate_backend(pg_backend_pid())");
    });
    await expect(ended).rejects.toMatchObject({ code: "unavailable" });
    await insertAll(2);
    expect(await stored()).toBe(1);
  });
});
