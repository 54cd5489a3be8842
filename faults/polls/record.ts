import Sqlite from "better-sqlite3";

/** A poll that was answered. */
export interface Answer {
  node: number;
  /** The cursor that the poll passed. */
  passed: string | null;
  limit: number;
  events: { id: string; data: number }[];
  cursor: string;
  /** The poller went through its events and saved its cursor. Otherwise they must come again. */
  isHandled: boolean;
}

/** What the poller keeps on disk. It is a database, so that a kill cannot leave half an entry. */
export class PollerRecord {
  readonly #database: Sqlite.Database;

  constructor(file: string) {
    this.#database = new Sqlite(file).exec(
      `pragma journal_mode = wal;
       create table if not exists answers (json text not null, handled integer not null default 0)`,
    );
  }

  add(answer: Omit<Answer, "isHandled">): void {
    this.#database.prepare("insert into answers (json) values (?)").run(JSON.stringify(answer));
  }

  /** Of the last answer. That also saves its cursor. */
  markHandled(): void {
    this.#database.exec("update answers set handled = 1 where rowid = (select max(rowid) from answers)");
  }

  answers(): Answer[] {
    const all = "select json, handled from answers order by rowid";
    const rows = this.#database.prepare<[], { json: string; handled: number }>(all).all();
    return rows.map(({ json, handled }) => ({ ...JSON.parse(json), isHandled: handled === 1 }));
  }

  lastSaved(): string | null {
    const newest = "select json ->> 'cursor' from answers where handled order by rowid desc limit 1";
    return this.#database.prepare<[], string>(newest).pluck().get() ?? null;
  }
}
