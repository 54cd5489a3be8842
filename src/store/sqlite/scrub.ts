// `secure_delete` overwrites a row when it is deleted, but two kinds of copy outlive that: earlier versions
// of its page in the write-ahead log, and what SQLite leaves in a page's unused middle when it moves rows
// between pages. Only VACUUM clears the second, and that would stop all publishing while it rewrote the file.
// So after an erasure this goes through the file a slice at a time, and zeroes those middles itself.
//
// That is safe because it holds the write lock while the log is empty, so nothing else can write the file,
// and because SQLite never reads those bytes: https://www.sqlite.org/fileformat2.html#b_tree_pages

import fs from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import type Database from "better-sqlite3";
import { MIB } from "../../rules/limits.ts";

/** A few milliseconds of reading. */
const SLICE_BYTES = 4 * MIB;

/** Publishers get the writer back for at least this long after each slice. */
const REST_MS = 10;

/** A reader keeps the log from being emptied. This outlasts an ordinary list, and publishers hardly notice it. */
const READER_WAIT_MS = 25;

/** After a longer read, such as a backup's, or a fault of the disk. */
const BLOCKED_REST_MS = 500;

/** The length of a b-tree page's header, by the page's first byte. */
const HEADER_BYTES: Record<number, number> = { 2: 12, 5: 12, 10: 8, 13: 8 };

/** As long as the largest page. */
const ZEROS = Buffer.alloc(65_536);

/** Runs work when no store operation is using the connection. */
type InTurn = <T>(work: () => Promise<T>) => Promise<T>;

export class Scrubber {
  readonly #database: Database.Database;
  readonly #inTurn: InTurn;
  /** Closed only after the database, because closing any descriptor of a file drops SQLite's locks on it. */
  readonly #file: number;
  #isRunning = false;

  constructor(database: Database.Database, inTurn: InTurn) {
    this.#database = database;
    this.#inTurn = inTurn;
    this.#file = fs.openSync(database.name, "r+");
  }

  /** Call in the transaction that erases. The request is stored with it, and so outlasts a crash. */
  request(): void {
    this.#database.exec(
      "insert into meta values ('scrubs', '1') on conflict (name) do update set value = value + 1",
    );
    void this.resume();
  }

  /** Works until no request is left, or the database is closed. */
  async resume(): Promise<void> {
    if (this.#isRunning) return;
    this.#isRunning = true;
    // An erasure during a pass raises the count, which then asks for another pass.
    for (;;) {
      const count = await this.#persist(() => this.#countRequests());
      if (count === undefined) return;
      for (let start = 0; await this.#persist(() => this.#scrubSlice(start)); start += SLICE_BYTES)
        await pause(REST_MS, null, { ref: false });
      await this.#persist(() =>
        this.#database.prepare("delete from meta where name = 'scrubs' and value = ?").run(count),
      );
    }
  }

  /** Finding none ends the work in the same turn, so that the next request starts it again. */
  #countRequests(): unknown {
    const count = this.#database.prepare("select value from meta where name = 'scrubs'").pluck().get();
    this.#isRunning = count !== undefined;
    return count;
  }

  close(): void {
    fs.closeSync(this.#file);
  }

  /** Takes a step in the connection's turn, again and again until it succeeds. */
  async #persist<T>(step: () => T): Promise<T | undefined> {
    while (this.#database.open) {
      try {
        return await this.#inTurn(async () => step());
      } catch {
        await pause(BLOCKED_REST_MS, null, { ref: false });
      }
    }
    return undefined;
  }

  /** False if the file ends within this slice. Throws if the log cannot be emptied just now. */
  #scrubSlice(start: number): boolean {
    const database = this.#database;
    const setting = (name: string) => Number(database.pragma(name, { simple: true }));
    const usualWait = setting("busy_timeout");
    database.pragma(`busy_timeout = ${READER_WAIT_MS}`);
    try {
      database.pragma("wal_checkpoint(truncate)");
      database.exec("begin immediate");
      if (fs.statSync(`${database.name}-wal`).size > 0) throw new Error("The log is still in use");

      const [pageSize, pages] = [setting("page_size"), setting("page_count")];
      const slice = Buffer.alloc(SLICE_BYTES);
      const length = fs.readSync(this.#file, slice, 0, SLICE_BYTES, start);
      for (let at = 0; at + pageSize <= length; at += pageSize) {
        const [from, to] = unusedMiddle(slice.subarray(at, at + pageSize), pages);
        if (slice.compare(ZEROS, 0, to - from, at + from, at + to) !== 0)
          fs.writeSync(this.#file, ZEROS, 0, to - from, start + at + from);
      }
      // Slice by slice, so that no checkpoint has a whole file of them to flush.
      fs.fdatasyncSync(this.#file);
      return length === SLICE_BYTES;
    } finally {
      if (database.inTransaction) database.exec("rollback");
      // Or a page in the cache would bring its old middle back the next time that it is written.
      database.pragma("shrink_memory");
      database.pragma(`busy_timeout = ${usualWait}`);
    }
  }
}

/** The bytes between a b-tree page's cell pointers and its cells. Any other page has none. */
export function unusedMiddle(page: Buffer, pagesInFile: number): [from: number, to: number] {
  const header = HEADER_BYTES[page.readUInt8(0)];
  // The other pages begin with the number of a page. Only past 128 GiB can one look like a b-tree page.
  if (header === undefined || page.readUInt32BE(0) <= pagesInFile) return [0, 0];
  const [from, to] = [header + 2 * page.readUInt16BE(3), page.readUInt16BE(5)];
  return from < to && to <= page.length ? [from, to] : [0, 0];
}
