// `secure_delete` overwrites a row when it is deleted, but two kinds of copy outlive that: earlier versions
// of its page in the write-ahead log, and what SQLite leaves in a page's unused middle when it moves rows
// between pages. Only VACUUM clears the second, and that would stop all publishing while it rewrote the file.
// So after an erasure this goes through the file a slice at a time, and zeroes those middles itself.
//
// That is safe because it holds the write lock while the log is empty, so nothing else can write the file,
// and because SQLite never reads those bytes: https://www.sqlite.org/fileformat2.html#b_tree_pages

import fs from "node:fs";
import type Database from "better-sqlite3";
import type { Scrubber, ScrubState } from "../db.ts";

/** A few milliseconds of reading. */
const SLICE_PAGES = 1000;

/** A reader keeps the log from being emptied. This outlasts an ordinary list, and publishers hardly notice it. */
const READER_WAIT_MS = 25;

/** The length of a b-tree page's header, by the page's first byte. */
const HEADER_BYTES: Record<number, number> = { 2: 12, 5: 12, 10: 8, 13: 8 };

/** The log has a header, and then frames: each a header that begins with a page's number, and that page. */
const LOG_HEADER_BYTES = 32;
const FRAME_HEADER_BYTES = 24;

/** One way through the file. */
interface Pass {
  /** How many erasures had asked for it when it began. A later one needs another pass. */
  requests: unknown;
  /** The first page that it has not reached. Pages count from 1. */
  next: number;
  /** Pages written since the last slice. SQLite swaps pages' places, so one may have moved behind `next`. */
  written: Set<number>;
}

export class SqliteScrubber implements Scrubber {
  readonly #database: Database.Database;
  /** Closed only after the database, because closing any descriptor of a file drops SQLite's locks on it. */
  readonly #file: number;
  #pass: Pass | undefined;

  constructor(database: Database.Database) {
    this.#database = database;
    this.#file = fs.openSync(database.name, "r+");
  }

  request(): void {
    this.#database.exec(
      "insert into meta values ('scrubs', '1') on conflict (name) do update set value = value + 1",
    );
  }

  step(): ScrubState {
    const database = this.#database;
    this.#pass ??= this.#begin();
    const pass = this.#pass;
    if (!pass) return "idle";

    try {
      if (!this.#lockWithEmptyLog()) return "blocked";
      if (this.#scrubSlice(pass)) return "working";
      database.prepare("delete from meta where name = 'scrubs' and value = ?").run(pass.requests);
      database.exec("commit");
      this.#pass = undefined;
      return "working";
    } finally {
      if (database.inTransaction) database.exec("rollback");
    }
  }

  /**
   * Copies the log into the database file, so that the next write starts the log afresh. False if a reader still
   * needs it. Any other way to checkpoint would hide from a pass which pages were written.
   */
  checkpoint(truncate: boolean): boolean {
    const database = this.#database;
    const usualWait = this.#setting("busy_timeout");
    database.pragma(`busy_timeout = ${READER_WAIT_MS}`);
    try {
      const [copied] = database.pragma("wal_checkpoint(restart)") as [{ busy: number; log: number }];
      if (this.#pass) this.#noteWritten(this.#pass, copied.log);
      if (copied.busy) return false;
      if (truncate) database.pragma("wal_checkpoint(truncate)");
      return true;
    } finally {
      database.pragma(`busy_timeout = ${usualWait}`);
    }
  }

  /** Has the next commit copy the log into the database file, if it is this long by then. */
  checkpointAt(pages: number): void {
    // Until a pass ends only `checkpoint` empties the log, so that the pass learns of every page written.
    this.#database.pragma(`wal_autocheckpoint = ${this.#pass ? 0 : pages}`);
  }

  close(): void {
    fs.closeSync(this.#file);
  }

  #begin(): Pass | undefined {
    const requests = this.#database.prepare("select value from meta where name = 'scrubs'").pluck().get();
    if (requests === undefined) return undefined;
    // `checkpointAt` keeps this off until the pass ends, and says why.
    this.#database.pragma("wal_autocheckpoint = 0");
    return { requests, next: 1, written: new Set() };
  }

  /** False if a reader, such as a backup, still needs the log. */
  #lockWithEmptyLog(): boolean {
    if (!this.checkpoint(true)) return false;
    this.#database.exec("begin immediate");
    return fs.statSync(`${this.#database.name}-wal`).size === 0;
  }

  #noteWritten({ next, written }: Pass, frames: number): void {
    const frameBytes = FRAME_HEADER_BYTES + this.#setting("page_size");
    const [log, number] = [fs.openSync(`${this.#database.name}-wal`, "r"), Buffer.alloc(4)];
    try {
      for (let frame = 0; frame < frames; frame++) {
        fs.readSync(log, number, 0, 4, LOG_HEADER_BYTES + frame * frameBytes);
        if (number.readUInt32BE() < next) written.add(number.readUInt32BE());
      }
    } finally {
      fs.closeSync(log);
    }
  }

  /** False once it has reached the end of the file. */
  #scrubSlice(pass: Pass): boolean {
    const [page, pages] = [Buffer.alloc(this.#setting("page_size")), this.#setting("page_count")];
    const length = Math.min(SLICE_PAGES, pages - pass.next + 1);
    const zeros = Buffer.alloc(page.length);
    // Or a page in the cache would bring its old middle back the next time that it is written.
    this.#database.pragma("shrink_memory");

    for (const number of [...pass.written, ...Array.from({ length }, (_, index) => pass.next + index)]) {
      const start = (number - 1) * page.length;
      if (fs.readSync(this.#file, page, 0, page.length, start) < page.length) continue;
      const [from, to] = unusedMiddle(page, pages);
      if (page.compare(zeros, from, to, from, to) !== 0)
        fs.writeSync(this.#file, zeros, from, to - from, start + from);
    }
    // Slice by slice, so that no checkpoint has a whole file of them to flush.
    fs.fdatasyncSync(this.#file);
    pass.written.clear();
    pass.next += length;
    return pass.next <= pages;
  }

  #setting(name: string): number {
    return Number(this.#database.pragma(name, { simple: true }));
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
