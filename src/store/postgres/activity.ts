import { sql } from "kysely";
import type { Db } from "../db.ts";

/** Of this database's transactions and any other's that has written. Other roles' need `pg_read_all_stats`. */
export async function oldestTransactionSeconds(db: Db): Promise<number> {
  const { rows } = await sql<{ age: number | null }>`
    select extract(epoch from clock_timestamp() - min(xact_start)) as age from pg_stat_activity
    where backend_type = 'client backend' and pid <> pg_backend_pid()
      and (datname = current_database() or backend_xid is not null)`.execute(db.sql);
  return rows[0]?.age ?? 0;
}
