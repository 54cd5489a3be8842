import { HOUR, SECOND } from "../../rules/duration.ts";
import { distinct } from "../../runtime/collections.ts";
import { migrate } from "../migrations.ts";
import { type Backend, needsTransaction, type OperationKind, perform } from "../store.ts";
import type { Connection } from "./connection.ts";
import { Pool } from "./pool.ts";
import { PUBLISH_FUNCTION } from "./publish-function.ts";
import { WakeupChannel } from "./wakeups.ts";

/** "relay" in ASCII, as the key of an advisory lock. */
const MIGRATION_LOCK = 0x72656c6179;

export async function openPostgres(url: string, listenUrl = url): Promise<Backend> {
  const migrations = new Pool(url, 1, HOUR);
  await migrations.transaction(prepareSchema).finally(() => migrations.close());

  const engine = new Pool(url, 6, 10 * SECOND);
  const pools: Record<OperationKind, Pool> = {
    group: new Pool(url, 2, 10 * SECOND, { planOnce: true }),
    write: engine,
    lookup: engine,
    list: new Pool(url, 4, 30 * SECOND),
    lease: new Pool(url, 1, 3 * SECOND),
  };
  const channel = new WakeupChannel(listenUrl, engine);

  return {
    async run(call) {
      const pool = pools[call.kind];
      const work = (connection: Connection) => perform(connection.db, call);
      const answer = await (needsTransaction(call) ? pool.transaction(work) : pool.use(work));
      channel.send(answer.wakeups);
      return answer;
    },
    onForeignWakeups: (listener) => channel.listen(listener),
    async close() {
      await channel.close();
      await Promise.all(distinct(Object.values(pools)).map((pool) => pool.close()));
    },
  };
}

async function prepareSchema(connection: Connection): Promise<void> {
  await connection.query(`set local lock_timeout = 0; select pg_advisory_xact_lock(${MIGRATION_LOCK})`);
  const [{ encoding, schema }] = (await connection.query(
    "select current_setting('server_encoding') as encoding, to_regnamespace('relay') as schema",
  )) as [{ encoding: string; schema: string | null }];
  if (encoding !== "UTF8" && encoding !== "SQL_ASCII") {
    throw new Error(`its encoding is ${encoding}, which cannot hold every payload; create it with UTF8`);
  }
  // Even `if not exists` needs the right to create schemas, which a role that was given one may lack.
  if (schema === null) await connection.query("create schema relay");
  await connection.query("set local search_path = relay");
  await migrate(connection.db, { id: 'text collate "C"', clustered: "", database: "postgres" });
  await connection.query(PUBLISH_FUNCTION);
}
