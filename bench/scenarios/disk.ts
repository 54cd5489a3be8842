import { setTimeout as pause } from "node:timers/promises";
import { MINUTE } from "../../src/rules/duration.ts";
import { DATABASES, type Database, emptyDatabase } from "../databases.ts";
import { Load, sustained } from "../load.ts";
import { scenario } from "../scenario.ts";

const SAMPLES_PER_MINUTE = 12;

export const disk = scenario({
  title: "The disk over ten minutes of batches at full rate, with a retention of one minute",
  columns: {
    rate: "Deliveries/s",
    middle: "Peak in minutes 4 and 5, MB",
    end: "Peak in minutes 9 and 10, MB",
    fresh: "Bytes for each event, before any purge",
    settled: "Bytes for each kept event, at the end",
  },
  contenders: DATABASES,
  async measure(run) {
    const minute = run.bench.scaled(MINUTE);
    const database = await emptyDatabase(run.bench, run.contender, run.defer);
    const load = await Load.over(run, database, {
      ...sustained(run.bench),
      env: { RELAY_RETENTION: `${minute}ms` },
    });

    /** Checkpoints and vacuum make the size rise and fall, so stretches are compared by their peaks. */
    async function peakMegabytes(minutes: number): Promise<number> {
      const sizes: number[] = [];
      while (sizes.length < minutes * SAMPLES_PER_MINUTE) {
        await pause(minute / SAMPLES_PER_MINUTE);
        sizes.push(await database.bytes());
      }
      return Math.max(...sizes) / 1e6;
    }

    const { rate, seen } = await load.sustain(async () => {
      await pause(minute);
      const fresh = await bytesForEachEvent(database);
      await pause(2 * minute);
      const middle = await peakMegabytes(2);
      await pause(3 * minute);
      const end = await peakMegabytes(2);
      return { middle, end, fresh, settled: await bytesForEachEvent(database) };
    });
    return { rate, ...seen };
  },
});

async function bytesForEachEvent(database: Database): Promise<number> {
  const [bytes, [events]] = await Promise.all([
    database.bytes(),
    database.query<{ count: number }>("select count(*) as count from events"),
  ]);
  if (!events?.count) throw new Error("The load left no events on disk");
  return bytes / events.count;
}
