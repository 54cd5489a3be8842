import { queryPostgres, startPostgres } from "../test/support/postgres.ts";
import type { Defer } from "./scope.ts";

/** A cluster that counts, with pg_stat_statements, every statement that its clients run. */
export async function startCountedPostgres(defer: Defer) {
  const postgres = await startPostgres({ durable: true });
  defer(postgres.destroy);
  const query = <Row>(sql: string) => queryPostgres<Row>(postgres.url, sql);
  await query("alter system set shared_preload_libraries = pg_stat_statements");
  await postgres.stop();
  await postgres.start();
  await query("create extension pg_stat_statements");

  return {
    env: { RELAY_DATABASE_URL: postgres.url },
    query,
    /** So far, apart from those that ask this. */
    async statements(): Promise<number> {
      const [row] = await query<{ calls: number }>(
        "select sum(calls)::bigint as calls from pg_stat_statements where query not like '%pg_stat_statements%'",
      );
      return Number(row?.calls);
    },
  };
}
