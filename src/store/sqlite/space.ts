// Keeps the database working on a full disk. Even a delete is first written to the write-ahead log, and the log
// can be used again only after a checkpoint has copied it into the database file. If that file would have to
// grow and cannot, no write ever succeeds again, and so nothing can be purged to make room.
//
// So the database may grow only into space that is there, and a reserve holds enough for a checkpoint and a
// purge. Every decision comes from what is on the disk now, so neither a restart nor a recovery has steps of its own.

import fs from "node:fs";
import Database from "better-sqlite3";
import { MIB } from "../../rules/limits.ts";
import { storageUnavailable } from "../../rules/refusal.ts";
import { type Call, isTransaction } from "../backend.ts";
import type { Writability } from "../db.ts";
import { type Reserve, SLICE_BYTES } from "./reserve.ts";
import type { SqliteScrubber } from "./scrub.ts";

/** With less room than this for new events, the disk counts as full. */
const MARGIN_BYTES = 4 * MIB;

/** A delete writes each page that it frees to the log. This covers the largest slice of a purge. */
const LARGEST_DELETE_BYTES = 32 * MIB;

/** On a disk that is nearly full the log keeps this much, so that small writes need no new space. */
const KEPT_LOG_BYTES = MIB;

/** The highest `max_page_count` that SQLite takes. */
const UNLIMITED_PAGES = 0xffff_fffe;

/** The second comes when the log's index cannot grow. */
const OUT_OF_SPACE = ["SQLITE_FULL", "SQLITE_IOERR_SHMSIZE"];

export class DiskSpace {
  readonly #database: Database.Database;
  readonly #reserve: Reserve;
  readonly #scrubber: SqliteScrubber;
  readonly #pageBytes: number;
  readonly #pages: Database.Statement;
  /** A write found no space, and the log cannot be used again yet, most often because a backup is reading it. */
  #isLogHeld = false;

  constructor(database: Database.Database, reserve: Reserve, scrubber: SqliteScrubber) {
    this.#database = database;
    this.#reserve = reserve;
    this.#scrubber = scrubber;
    this.#pageBytes = Number(database.pragma("page_size", { simple: true }));
    this.#pages = database.prepare("pragma page_count").pluck();
  }

  /** The file never shrinks, so the pages that a purge has freed inside it count as room too. */
  writability(): Writability {
    const { room, isTight } = this.#measure();
    if (this.#isLogHeld || room < SLICE_BYTES) return "full";
    if (!isTight) return "writable";
    const freePages = Number(this.#database.pragma("freelist_count", { simple: true }));
    return freePages * this.#pageBytes < MARGIN_BYTES ? "full" : "writable";
  }

  /** Does a call's `work` within the space that it may use. Work that fails must undo itself, as it may run again. */
  run<T>(call: Call, work: () => Promise<T>): Promise<T> {
    const isVital = call.onFullDisk === "vital";
    if (!isVital && !isTransaction(call)) return work();
    return this.#write(isVital, () => {
      // New events stop first, which leaves room to record the deliveries of those already accepted.
      if (call.onFullDisk === "refused" && this.writability() === "full")
        throw storageUnavailable(new Error("The disk is full"));
      return work();
    });
  }

  /** As `run`, for the transaction that brings the schema up to date. */
  start(work: () => Promise<void>): Promise<void> {
    return this.#write(true, work);
  }

  async #write<T>(isVital: boolean, work: () => Promise<T>): Promise<T> {
    const { size, room, forDeletes, wanted, isTight } = this.#measure();
    if (isTight || this.#isLogHeld) this.#tidyLog(size, wanted);
    // A new page takes space three times: in the log, in the database file and in the reserve.
    const mostPages = Math.floor((size + Math.max(0, room - forDeletes) / 3) / this.#pageBytes);
    this.#database.pragma(
      `max_page_count = ${isVital ? UNLIMITED_PAGES : Math.min(mostPages, UNLIMITED_PAGES)}`,
    );
    try {
      for (let tries = 0; ; tries++) {
        try {
          return await work();
        } catch (error) {
          if (!isOutOfSpace(error) || !this.#makeRoom(tries, isVital ? 0 : forDeletes)) throw error;
        }
      }
    } finally {
      this.#reserve.growTo(wanted);
    }
  }

  #measure() {
    const size = Number(this.#pages.get()) * this.#pageBytes;
    const room = this.#reserve.freeOnDisk() + this.#reserve.size();
    const forDeletes = Math.min(size, LARGEST_DELETE_BYTES) + 2 * SLICE_BYTES;
    // The extra half is for settles and other ordinary writes, once publishing has stopped.
    const wanted = 1.5 * forDeletes;
    return { size, room, forDeletes, wanted, isTight: room < wanted + MARGIN_BYTES };
  }

  /** Moves new pages into the database file before the log can take the space that they need. */
  #tidyLog(size: number, wanted: number): void {
    const { name } = this.#database;
    const logBytes = fs.statSync(`${name}-wal`).size;
    const isLong = logBytes > KEPT_LOG_BYTES;
    if (!isLong && !this.#isLogHeld && fs.statSync(name).size >= size) return;
    if (!this.#checkpoint(isLong)) return;
    this.#isLogHeld = false;
    // The reserve takes over the log's space, which is no more to write than the checkpoint was.
    if (isLong) this.#reserve.growAtOnceTo(Math.min(wanted, this.#reserve.size() + logBytes));
  }

  /** False if another try would be in vain. `kept` is how much of the reserve this write must leave. */
  #makeRoom(tries: number, kept: number): boolean {
    // SQLite gives the same error for `max_page_count` as for the disk.
    if (kept > 0 && this.#reserve.freeOnDisk() >= SLICE_BYTES) return false;
    // While a reader holds the log, it would swallow the reserve and leave nothing for the checkpoint.
    this.#isLogHeld = !this.#checkpoint(false);
    if (this.#isLogHeld) return false;
    return tries === 0 || this.#borrow(tries - 1, kept);
  }

  #checkpoint(truncate: boolean): boolean {
    for (let tries = 0; ; tries++) {
      try {
        return this.#scrubber.checkpoint(truncate);
      } catch (error) {
        if (!isOutOfSpace(error)) throw error;
        if (!this.#borrow(tries, 0)) return false;
      }
    }
  }

  /** A little at first and twice as much at each try, since whatever filled the disk may take what is left over. */
  #borrow(tries: number, kept: number): boolean {
    const bytes = Math.min(SLICE_BYTES * 2 ** tries, this.#reserve.size() - kept);
    if (bytes > 0) this.#reserve.giveBack(Math.ceil(bytes));
    return bytes > 0;
  }
}

function isOutOfSpace(error: unknown): boolean {
  return error instanceof Database.SqliteError && OUT_OF_SPACE.includes(error.code);
}
