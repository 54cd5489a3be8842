import { closeSync, openSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import type { Backend } from "../store.ts";
import { startThread } from "../thread.ts";

/** One thread writes, so that no fsync stalls the event loop. Another serves lists, so that none stalls a write. */
export async function openSqlite(dataDir: string): Promise<Backend> {
  const lock = lockFolder(dataDir);
  try {
    const file = join(dataDir, "relay.db");
    // SQLite would create it readable by all, and gives its log files the same mode.
    closeSync(openSync(file, "a", 0o600));
    const writer = await startThread("sqlite", { file, readonly: false });
    const reader = await startThread("sqlite", { file, readonly: true });
    return {
      run: (call) => (call.kind === "list" ? reader : writer).run(call),
      async close() {
        await reader.close();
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
