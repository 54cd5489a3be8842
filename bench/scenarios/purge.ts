import { setTimeout as pause } from "node:timers/promises";
import { DATABASES, type Database, type DatabaseName, emptyDatabase } from "../databases.ts";
import { away, NEXT_REGION_MS } from "../distance.ts";
import { Load, sustained } from "../load.ts";
import { type Run, scenario } from "../scenario.ts";

const RETENTION = "1s";
/** The purge trails retention by 5 s, so by now it is at work. Never scaled, since those are not. */
const LEAD_IN_MS = 11_000;
/** Holds a whole turn of the purge, and with it the moment at which it has caught up, if it ever does. */
const LOOK_MS = 6000;
const SAMPLE_MS = 250;
const BETWEEN_LOOKS_MS = 14_000;

const columns = { rate: "Deliveries/s", pace: "The purge's pace, %", age: "Oldest row at the end, s" };

export const purge = scenario({
  title: "The purge, under batches at full rate",
  columns,
  contenders: DATABASES,
  measure: async (run) => underLoad(run, await emptyDatabase(run.bench, run.contender, run.defer)),
});

export const distantPurge = scenario({
  title: "The purge, under batches at full rate, with PostgreSQL 10 ms away",
  columns,
  contenders: ["postgres"],
  async measure(run) {
    const database = await emptyDatabase(run.bench, run.contender, run.defer);
    return underLoad(run, await away(run.bench, database, NEXT_REGION_MS));
  },
});

/** The pace is how many seconds of history the purge deletes in a hundred. At 100 the oldest row gets no older. */
async function underLoad(run: Run<DatabaseName>, database: Database) {
  const load = await Load.over(run, database, {
    ...sustained(run.bench),
    env: { RELAY_RETENTION: RETENTION },
  });
  const { rate, seen } = await load.sustain(async () => {
    await pause(LEAD_IN_MS);
    const firstAt = performance.now();
    const first = await leastAge(database);
    await pause(run.bench.scaled(BETWEEN_LOOKS_MS));
    const apart = performance.now() - firstAt;
    const last = await leastAge(database);
    return { pace: 100 * (1 - (last - first) / apart), age: last / 1000 };
  });
  return { rate, ...seen };
}

/** The least that the age of the oldest event or finished delivery falls to during one look. */
async function leastAge(database: Database): Promise<number> {
  const oldestOf = (table: string) => `(select created_at from ${table} order by id limit 1) as ${table}`;
  const ages: number[] = [];
  for (const end = performance.now() + LOOK_MS; performance.now() < end; await pause(SAMPLE_MS)) {
    const [oldest] = await database.query<{ events: number | null; deliveries: number | null }>(
      `select ${oldestOf("events")}, ${oldestOf("deliveries")}`,
    );
    if (!oldest?.events || !oldest.deliveries)
      throw new Error("The load left nothing for the purge to delete");
    ages.push(Date.now() - Math.min(oldest.events, oldest.deliveries));
  }
  return Math.min(...ages);
}
