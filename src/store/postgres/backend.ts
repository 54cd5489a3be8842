import { SECOND } from "../../rules/duration.ts";
import { Grouper } from "../../runtime/grouper.ts";
import { type Backend, isTransaction, type Perform, POSTGRES_POOL_SIZE } from "../backend.ts";
import type { Connection } from "./connection.ts";
import { postgresDb } from "./db.ts";
import { Pool } from "./pool.ts";
import { migratePostgres } from "./schema.ts";
import { WakeupChannel } from "./wakeups.ts";

/** Longer than the lock of another node's publish usually lasts, and too short for a bystander to mind. */
const SHARED_LOCK_MS = 15;

export async function openPostgres(url: string, listenUrl: string, perform: Perform): Promise<Backend> {
  await migratePostgres(url);

  const timeoutMs = 10 * SECOND;
  const pools = {
    shared: new Pool(url, { size: 4, timeoutMs, planOnce: true, lockMs: SHARED_LOCK_MS }),
    apart: new Pool(url, { size: 3, timeoutMs, planOnce: true }),
    write: new Pool(url, { size: POSTGRES_POOL_SIZE, timeoutMs }),
    lookup: new Pool(url, { size: POSTGRES_POOL_SIZE, timeoutMs }),
    list: new Pool(url, { size: POSTGRES_POOL_SIZE, timeoutMs: 30 * SECOND }),
    lease: new Pool(url, { size: 1, timeoutMs: 3 * SECOND }),
  };
  const channel = new WakeupChannel(listenUrl, pools.lookup);

  return {
    async run(call) {
      const pool = pools[call.kind as keyof typeof pools];
      const work = (connection: Connection) => perform(connection.db, call);
      const answer = await (isTransaction(call) ? pool.transaction(work) : pool.read(work));
      channel.send(answer.wakeups);
      return answer;
    },
    listen: (listener) => channel.listen(listener),
    async close() {
      await channel.close();
      await Promise.all(Object.values(pools).map((pool) => pool.close()));
    },
  };
}

/** For planning, which mostly computes. The queries of all the plans under way share a round trip. */
export function openPostgresReader(url: string, perform: Perform): Backend {
  const pool = new Pool(url, { size: 1, timeoutMs: 10 * SECOND });
  const queries = new Grouper<Parameters<Connection["query"]>, unknown[]>({
    capacity: 64,
    weigh: () => 1,
    run: (group) => pool.read((connection) => Promise.all(group.map((query) => connection.query(...query)))),
  });
  const db = postgresDb({
    query: (...query) => queries.call("", query),
    send() {
      throw new Error("Planning writes nothing");
    },
  });
  return { run: (call) => perform(db, call), close: () => pool.close() };
}
