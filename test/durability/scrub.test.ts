import { hash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { openDatabase } from "../../src/store/sqlite/connection.ts";
import { SqliteScrubber, unusedMiddle } from "../../src/store/sqlite/scrub.ts";
import { temporaryFolder } from "../support/storage.ts";

/** Small pages make for many steps. Keys in no order scatter a page's neighbours all over the file. */
function littered(file: string): void {
  const database = new Sqlite(file).exec(`
    pragma page_size = 512;
    create table meta (name text primary key, value text);
    create table rows (id integer primary key, key text unique)`);
  const insert = database.prepare("insert into rows values (?, ?)");
  database.transaction(() => {
    for (let id = 0; id < 60_000; id++) insert.run(id, hash("md5", `${id}`));
  })();
  database.close();

  // SQLite leaves an old row in only a few pages. With one in every page, any page that is missed shows.
  const bytes = readFileSync(file);
  for (let start = 0; start < bytes.length; start += 512) {
    const page = bytes.subarray(start, start + 512);
    page.fill("erased", ...unusedMiddle(page, bytes.length / 512));
  }
  writeFileSync(file, bytes);
}

test("no leftover escapes although pages change places between steps, and no row is harmed", () => {
  const file = join(temporaryFolder(), "littered.db");
  littered(file);
  const database = openDatabase(file, false);
  const scrubber = new SqliteScrubber(database);
  const kept = () => database.prepare("select * from rows where id % 10 = 9 order by id").all();
  const before = kept();

  scrubber.request();
  let steps = 0;
  while (scrubber.step() !== "idle") {
    database.exec(`delete from rows where id % 10 = ${steps++ % 9}`);
    // As happens between steps when the disk is nearly full.
    if (steps % 2 === 0) scrubber.checkpoint(true);
  }
  expect(steps).toBeGreaterThan(5);
  expect(kept()).toEqual(before);
  expect(database.pragma("integrity_check", { simple: true })).toBe("ok");
  database.close();
  scrubber.close();
  expect(readFileSync(file, "latin1").split("erased")).toHaveLength(1);
});

test("a page that could be an overflow page in a file so large is left alone", () => {
  const page = Buffer.alloc(4096);
  page.set([2, 0, 0, 0, 1, 0x0f, 0]);
  expect(unusedMiddle(page, 2 ** 25 - 1)).toEqual([14, 0x0f00]);
  expect(unusedMiddle(page, 2 ** 25)).toEqual([0, 0]);
});
