// What runs in a thread that holds one SQLite connection.

import { dirname, join } from "node:path";
import Database from "better-sqlite3";
import { storageUnavailable } from "../../rules/refusal.ts";
import { type Answer, type Backend, type Call, isTransaction, type Perform } from "../backend.ts";
import { migrate } from "../migrations.ts";
import { Checkpoints } from "./checkpoints.ts";
import { openDatabase, sqliteDb } from "./connection.ts";
import { Reserve } from "./reserve.ts";
import { SqliteScrubber } from "./scrub.ts";
import { DiskSpace } from "./space.ts";

const STORAGE_FAULT = /^SQLITE_(FULL|IOERR|BUSY|CANTOPEN|READONLY|NOMEM)/;

function rethrow(error: unknown): never {
  const isStorageFault = error instanceof Database.SqliteError && STORAGE_FAULT.test(error.code);
  throw isStorageFault ? storageUnavailable(error) : error;
}

/** Runs one call at a time, and brings the schema up to date first. */
export async function openSqliteWriter(file: string, perform: Perform): Promise<Backend> {
  // The reserve comes first, because on a full disk it makes the room to open the database.
  const reserve = new Reserve(join(dirname(file), "relay.reserve"));
  const database = openDatabase(file, false);
  const scrubber = new SqliteScrubber(database);
  const space = new DiskSpace(database, reserve, scrubber);
  const checkpoints = new Checkpoints();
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
    const result = last.then(work).catch(rethrow);
    last = result.catch(() => {});
    return result;
  }

  async function write(call: Call): Promise<Answer> {
    const begunAt = performance.now();
    const answer = await perform(db, call);
    scrubber.checkpointAt(checkpoints.pagesFor(call, begunAt));
    return answer;
  }

  await space.start(() =>
    transaction(async () => {
      await migrate(db, { id: "text", clustered: "without rowid", database: "sqlite" });
      // This process holds the data folder's lock, so any node on record is dead.
      await db.sql.deleteFrom("nodes").execute();
    }),
  );

  return {
    run(call) {
      const work = () => (isTransaction(call) ? transaction(() => write(call)) : perform(db, call));
      return inTurn(() => space.run(call, work));
    },
    close: () =>
      inTurn(async () => {
        database.close();
        scrubber.close();
        reserve.close();
      }),
  };
}

/** Opens no transaction, so calls that give way between their queries can share the connection. */
export function openSqliteReader(file: string, perform: Perform): Backend {
  const database = openDatabase(file, true);
  const db = sqliteDb(database);
  return { run: (call) => perform(db, call).catch(rethrow), close: async () => void database.close() };
}
