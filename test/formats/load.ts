import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { openEngine } from "../../src/engine/engine.ts";
import { TestClock } from "../support/clock.ts";
import { queryPostgres } from "../support/postgres.ts";
import { startReceiver } from "../support/receiver.ts";
import { startRelay } from "../support/relay.ts";
import { startMailServer } from "../support/smtp.ts";
import { createStorage, type Database, type Storage } from "../support/storage.ts";
import { readTables } from "./rows.ts";
import { APPLICATION_ROLE, type SampleRecord, sampleFiles } from "./sample.ts";

/** A copy of a sample, still in its old format, whose endpoints lead to a receiver of this test. */
export async function loadSample(format: string, database: Database) {
  const files = sampleFiles(format, database);
  const storage = await createStorage(database);
  await restore(storage, readFileSync(files.data));

  // The sample's port may be anyone's by now. Only the origin is replaced, so that odd paths stay as they are.
  const receiver = await startReceiver();
  const recorded = readFileSync(files.record, "utf8");
  const { origin }: SampleRecord = JSON.parse(recorded);
  const record: SampleRecord = JSON.parse(recorded.replaceAll(origin, receiver.url));
  for (const table of ["endpoints", "attempts"]) {
    await storage.query(`update ${table} set url = replace(url, '${origin}', '${receiver.url}')`);
  }
  const mailServer = await startMailServer();

  return {
    storage,
    record,
    receiver,
    mailServer,
    before: await readTables(storage),

    /** Runs the migrations, and none of the background work that a start sets off. */
    async migrate() {
      const { env } = storage;
      const store = await openEngine(
        "RELAY_DATA_DIR" in env
          ? { dataDir: env.RELAY_DATA_DIR }
          : { dataDir: "", databaseUrl: env.RELAY_DATABASE_URL },
      );
      await store.close();
    },

    /** Starts today's Relay, by default at the sample's time, when nothing in it has expired. */
    start(time = record.time) {
      const env = {
        ...mailServer.env,
        RELAY_ENCRYPTION_KEY: record.encryptionKey,
        // Whatever a migration does to the URLs, no other port is called.
        RELAY_ALLOWED_PORTS: String(receiver.port),
      };
      return startRelay({ storage, env, clock: new TestClock(time) });
    },
  };
}

export async function restore(storage: Storage, data: Buffer): Promise<void> {
  if ("RELAY_DATA_DIR" in storage.env) {
    writeFileSync(join(storage.env.RELAY_DATA_DIR, "relay.db"), gunzipSync(data));
    return;
  }
  // The dump grants to the role. A role belongs to the cluster, so an earlier test may have made it.
  await storage.query(
    `do $$ begin create role ${APPLICATION_ROLE}; exception when duplicate_object then null; end $$`,
  );
  // In a session of its own, since the dump changes its settings.
  await queryPostgres(storage.env.RELAY_DATABASE_URL, data.toString());
}
