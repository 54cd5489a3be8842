import { setTimeout as sleep } from "node:timers/promises";
import { HOUR, MINUTE, SECOND } from "../../rules/duration.ts";
import { Contention } from "../../rules/refusal.ts";
import { migrate } from "../migrations.ts";
import type { Connection } from "./connection.ts";
import { Pool } from "./pool.ts";
import { PUBLISH_FUNCTION } from "./publish-function.ts";

/** "relay" in ASCII, as the key of an advisory lock. */
const MIGRATION_LOCK = 0x72656c6179;

/**
 * While a migration waits for a table, everyone who wants that table queues behind it, the application's
 * own transactions too. So it waits only briefly, lets them go on, and tries again.
 */
const TABLE_WAIT_MS = 500;
const BETWEEN_TRIES_MS = SECOND;
const PATIENCE_MS = 2 * MINUTE;

/**
 * An autovacuum gives way only to someone who has waited for `deadlock_timeout`, by default a second. This lock can
 * be waited for that long, because it holds up no read or write.
 */
const DISPLACE_VACUUMS = `
  set local lock_timeout = ${10 * SECOND};
  lock table queue, events, deliveries, attempts in share update exclusive mode;
  set local lock_timeout = ${TABLE_WAIT_MS}`;

/** Brings the schema `relay` up to date. Nodes that start together take turns. */
export async function migratePostgres(url: string): Promise<void> {
  const pool = new Pool(url, { size: 1, timeoutMs: HOUR });
  try {
    for (const end = performance.now() + PATIENCE_MS; performance.now() < end; ) {
      try {
        return await pool.transaction(prepareSchema);
      } catch (error) {
        if (!(error instanceof Contention)) throw error;
        await sleep(BETWEEN_TRIES_MS);
      }
    }
    throw new Error(
      "the upgrade has waited two minutes for a vacuum or an open transaction, such as one that called relay.publish(); see pg_stat_activity, and once it has ended, start Relay again",
    );
  } finally {
    await pool.close();
  }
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
  await connection.query(`set local search_path = relay; set local lock_timeout = ${TABLE_WAIT_MS}`);
  await migrate(connection.db, { id: 'text collate "C"', clustered: "", database: "postgres" }, () =>
    connection.query(DISPLACE_VACUUMS),
  );
  await connection.query(PUBLISH_FUNCTION);
}
