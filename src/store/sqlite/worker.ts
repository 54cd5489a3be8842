// A thread that holds one SQLite connection, and runs one operation on it at a time.

import { dirname, join } from "node:path";
import { workerData } from "node:worker_threads";
import Database from "better-sqlite3";
import { storageUnavailable } from "../../rules/refusal.ts";
import { migrate } from "../migrations.ts";
import { needsTransaction, perform } from "../store.ts";
import { serve } from "../thread.ts";
import { openDatabase, sqliteDb } from "./connection.ts";
import { Reserve } from "./reserve.ts";
import { SqliteScrubber } from "./scrub.ts";
import { DiskSpace } from "./space.ts";

const STORAGE_FAULT = /^SQLITE_(FULL|IOERR|BUSY|CANTOPEN|READONLY|NOMEM)/;

const { file, readonly }: { file: string; readonly: boolean } = workerData;
// The reserve comes first, because on a full disk it makes the room to open the database.
const reserve = readonly ? undefined : new Reserve(join(dirname(file), "relay.reserve"));
const database = openDatabase(file, readonly);
const scrubber = readonly ? undefined : new SqliteScrubber(database);
const space = reserve && scrubber && new DiskSpace(database, reserve, scrubber);
const db = sqliteDb(database, scrubber, space);
const begin = database.prepare("begin immediate");
const commit = database.prepare("commit");

async function transaction<T>(work: () => Promise<T>): Promise<T> {
  begin.run();
  try {
    const result = await work();
    commit.run();
    return result;
  } finally {
    if (database.inTransaction) database.exec("rollback");
  }
}

let last: Promise<unknown> = Promise.resolve();

function inTurn<T>(work: () => Promise<T>): Promise<T> {
  const result = last.then(work).catch((error) => {
    const isStorageFault = error instanceof Database.SqliteError && STORAGE_FAULT.test(error.code);
    throw isStorageFault ? storageUnavailable(error) : error;
  });
  last = result.catch(() => {});
  return result;
}

await space?.start(() =>
  transaction(async () => {
    await migrate(db, { id: "text", clustered: "without rowid" });
    // This process holds the data folder's lock, so any node on record is dead.
    await db.sql.deleteFrom("nodes").execute();
  }),
);

serve({
  run(call) {
    const work = () => (needsTransaction(call) ? transaction(() => perform(db, call)) : perform(db, call));
    return inTurn(() => (space ? space.run(call, work) : work()));
  },
  close: () =>
    inTurn(async () => {
      database.close();
      scrubber?.close();
      reserve?.close();
    }),
});
