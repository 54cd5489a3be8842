import Sqlite from "better-sqlite3";

/** A poll that was answered. */
export interface Answer {
  node: number;
  /** The cursor that the poll passed. */
  passed: string | null;
  limit: number;
  events: { id: string; data: number }[];
  cursor: string;
}

/** What the poller keeps on disk. It is a database, so that a kill cannot leave half an entry. */
export class PollerRecord {
  readonly #database: Sqlite.Database;

  constructor(file: string) {
    this.#database = new Sqlite(file).exec(
      `pragma journal_mode = wal;
       create table if not exists answers (json text not null);
       create table if not exists cursors (cursor text not null)`,
    );
  }

  add(answer: Answer): void {
    this.#database.prepare("insert into answers values (?)").run(JSON.stringify(answer));
  }

  answers(): Answer[] {
    const rows = this.#database.prepare<[], string>("select json from answers order by rowid").pluck().all();
    return rows.map((json) => JSON.parse(json));
  }

  save(cursor: string): void {
    this.#database.prepare("insert into cursors values (?)").run(cursor);
  }

  lastSaved(): string | null {
    const newest = "select cursor from cursors order by rowid desc limit 1";
    return this.#database.prepare<[], string>(newest).pluck().get() ?? null;
  }
}
