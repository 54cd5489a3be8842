import pg from "pg";
import type { Bench } from "./bench.ts";
import type { Database } from "./databases.ts";
import { forkServer } from "./processes.ts";
import { median } from "./statistics.ts";

/** Round trips, in milliseconds, as to another zone and to another region nearby. */
export const NEXT_ZONE_MS = 2;
export const NEXT_REGION_MS = 10;

const PINGS = 21;

/**
 * The same database, which Relay now reaches through a delaying proxy. The benchmark's own queries still
 * go straight to it. SQLite has no network, and is returned as it is.
 */
export async function away(bench: Bench, database: Database, roundTripMs: number): Promise<Database> {
  if (!database.env.RELAY_DATABASE_URL) return database;
  const url = new URL(database.env.RELAY_DATABASE_URL);
  url.port = await bench.once(`a proxy of ${roundTripMs} ms`, async () => {
    const proxy = await forkServer(bench.defer, "delaying-proxy.ts", [url.port, `${roundTripMs}`]);
    const through = new URL(url);
    through.port = `${proxy.port}`;
    const measured = await timeRoundTrip(through);
    if (measured < roundTripMs) throw new Error(`The proxy delays by ${measured} ms, not ${roundTripMs}`);
    console.error(`PostgreSQL ${roundTripMs} ms away answers in ${measured.toFixed(1)} ms`);
    return through.port;
  });
  return { ...database, env: { RELAY_DATABASE_URL: url.href } };
}

async function timeRoundTrip(url: URL): Promise<number> {
  const client = new pg.Client(url.href);
  await client.connect();
  try {
    const times: number[] = [];
    while (times.length < PINGS) {
      const start = performance.now();
      await client.query("select 1");
      times.push(performance.now() - start);
    }
    return median(times);
  } finally {
    await client.end();
  }
}
