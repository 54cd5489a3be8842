import { closeSync, openSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import type { Backend, Call } from "../backend.ts";
import { startThread, threadOnDemand } from "../thread.ts";

/** One thread writes, so that no fsync stalls the event loop. Others list and plan, so that neither stalls a write. */
export async function openSqlite(dataDir: string): Promise<Backend> {
  const lock = lockFolder(dataDir);
  try {
    const file = join(dataDir, "relay.db");
    // SQLite would create it readable by all, and gives its log files the same mode.
    closeSync(openSync(file, "a", 0o600));
    const writer = await startThread({ file, readonly: false });
    const reader = () => threadOnDemand({ file, readonly: true });
    const readers = { list: reader(), secondList: reader(), plan: reader(), slowPlan: reader() };
    let isListing = false;

    function list(call: Call) {
      if (isListing) return readers.secondList.run(call);
      isListing = true;
      return readers.list.run(call).finally(() => {
        isListing = false;
      });
    }

    return {
      run(call) {
        if (call.kind === "list") return list(call);
        return (call.kind === "plan" || call.kind === "slowPlan" ? readers[call.kind] : writer).run(call);
      },
      async close() {
        await Promise.all(Object.values(readers).map((each) => each.close()));
        await writer.close();
        lock.close();
      },
    };
  } catch (error) {
    lock.close();
    throw error;
  }
}

/** A file lock, by way of SQLite. The system frees it however the process ends. */
function lockFolder(dataDir: string): Database.Database {
  const lock = new Database(join(dataDir, "relay.lock"), { timeout: 0 });
  try {
    lock.exec("pragma journal_mode = memory; begin exclusive");
    return lock;
  } catch (error) {
    lock.close();
    const isTaken = error instanceof Database.SqliteError && error.code === "SQLITE_BUSY";
    throw isTaken ? new Error("another Relay is using this folder; stop it, or choose another") : error;
  }
}
