// A thread that holds one SQLite connection and runs whole store operations, one message each.

import { parentPort, workerData } from "node:worker_threads";
import Database from "better-sqlite3";
import { type Reason, Refusal, storageUnavailable } from "../../rules/refusal.ts";
import { migrate } from "../migrations.ts";
import { type Answer, type Call, needsTransaction, perform } from "../store.ts";
import { openDatabase, sqliteDb } from "./connection.ts";

export interface WorkerOptions {
  file: string;
  readonly: boolean;
}

export type Reply = { answer: Answer } | { failure: { message: string; stack?: string }; reason?: Reason };

const STORAGE_FAULT = /^SQLITE_(FULL|IOERR|BUSY|CANTOPEN|READONLY|NOMEM)/;

const { file, readonly }: WorkerOptions = workerData;
const database = openDatabase(file, readonly);
const db = sqliteDb(database);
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

async function reply(call: Call): Promise<Reply> {
  try {
    return {
      answer: await (needsTransaction(call) ? transaction(() => perform(db, call)) : perform(db, call)),
    };
  } catch (error) {
    const { message, stack } = error as Error;
    const isStorageFault = error instanceof Database.SqliteError && STORAGE_FAULT.test(error.code);
    const refusal = isStorageFault ? storageUnavailable(error) : error;
    return { failure: { message, stack }, reason: refusal instanceof Refusal ? refusal.reason : undefined };
  }
}

if (!readonly) {
  await transaction(async () => {
    await migrate(db, { id: "text", clustered: "without rowid" });
    // This process holds the data folder's lock, so any node on record is dead.
    await db.sql.deleteFrom("nodes").execute();
  });
}

let turn = Promise.resolve();
parentPort?.on("message", (call: Call | "close") => {
  turn = turn.then(async () => {
    if (call !== "close") return parentPort?.postMessage(await reply(call));
    database.close();
    parentPort?.close();
  });
});
parentPort?.postMessage("ready");
