import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import os from "node:os";
import { join } from "node:path";
import { Command, Option } from "commander";
import { startServer } from "../src/server.ts";
import { type Environment, loadSettings } from "../src/settings/settings.ts";
import { createDatabase, startPostgres } from "../test/support/postgres.ts";
import { ACCOUNTS, seedHistory } from "./history.ts";
import { screenRequests } from "./screens-requests.ts";
import { compare, RUNS, report } from "./screens-timing.ts";

// /tmp is often in memory, and a million deliveries take a gigabyte.
process.env.TMPDIR ??= "/var/tmp";

const SIZES: [number, number] = [100_000, 1_000_000];
const DATABASES = ["sqlite", "postgres"];

const { databases, only } = new Command("npm run bench:screens --")
  .description("Times the requests behind the dashboard's screens at two sizes of history.")
  .addOption(new Option("--databases <names...>", "what to measure on").choices(DATABASES).default(DATABASES))
  .option(
    "--only <pattern>",
    "only the requests whose names match, such as 'tag|pause'",
    (text) => new RegExp(text),
    /./,
  )
  .parse()
  .opts<{ databases: string[]; only: RegExp }>();

const cleanUps: (() => unknown)[] = [];

for (const database of databases) {
  try {
    const storage = database === "postgres" ? await postgresStorage() : sqliteStorage;
    const now = Date.now();
    const smaller = await relayWith(SIZES[0], await storage(), now);
    const larger = await relayWith(SIZES[1], await storage(), now);
    console.log(`\n## ${database}\n\n${report(await compare(smaller, larger), SIZES)}`);
  } finally {
    for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
  }
}
console.log(
  `\nMedians of ${RUNS} over HTTP, on 30 days of deliveries to ${ACCOUNTS} accounts; ${os.availableParallelism()} cores, Node.js ${process.version}.`,
);

function sqliteStorage(): Environment {
  const folder = mkdtempSync(join(os.tmpdir(), "relay-bench-"));
  cleanUps.push(() => rmSync(folder, { recursive: true }));
  return { RELAY_DATA_DIR: folder };
}

async function postgresStorage(): Promise<() => Promise<Environment>> {
  const postgres = await startPostgres({ durable: true });
  cleanUps.push(postgres.destroy);
  return async () => ({ RELAY_DATABASE_URL: (await createDatabase(postgres.url)).url });
}

async function relayWith(deliveries: number, storage: Environment, now: number) {
  const adminKey = randomBytes(24).toString("hex");
  const settings = loadSettings({
    ...storage,
    RELAY_PORT: "0",
    RELAY_LOG_LEVEL: "error",
    RELAY_ADMIN_KEY: adminKey,
    RELAY_ENCRYPTION_KEY: randomBytes(32).toString("base64"),
  });
  console.error(`Writing ${deliveries.toLocaleString("en-US")} deliveries`);
  const big = await seedHistory(settings, deliveries, now);
  const server = await startServer(settings);
  cleanUps.push(server.stop);
  return (await screenRequests(server.url, adminKey, big, now)).filter(({ name }) => only.test(name));
}
