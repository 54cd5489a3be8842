import type { Author } from "../rules/audit.ts";
import type { Db, Wakeup } from "./db.ts";

/** How a call is run. Each kind has connections or threads of its own, so that none waits behind another. */
export type CallKind =
  /** A transaction for many accounts at once. It hardly waits for a lock, and fails with `Contention`. */
  | "shared"
  /** The same work for one account, which may wait. */
  | "apart"
  /** Any other transaction. */
  | "write"
  /** A transaction that must never wait for a connection. */
  | "lease"
  /** A quick read, on which a request or a delivery may be waiting. */
  | "lookup"
  /** A read that may be slow. */
  | "list"
  /** Reads, and computing in short slices, on a thread that does nothing else. */
  | "plan"
  /** The same, for computing that cannot be cut into short slices. */
  | "slowPlan";

/** How many connections to PostgreSQL there are for each of writes, lookups and lists. */
export const POSTGRES_POOL_SIZE = 3;

export interface Call {
  kind: CallKind;
  name: string;
  args: unknown[];
  /** On whose behalf it is made. Parties take turns where connections are scarce. */
  party: string;
  /** Set when a request makes the call. */
  author: Author | undefined;
  /** When SQLite's disk fills, `refused` calls stop first, and only `vital` ones may use the last of its reserve. */
  onFullDisk: "refused" | "vital" | undefined;
  /** One account can make it write much, again and again. */
  isBulky: boolean;
}

export interface Answer {
  result: unknown;
  wakeups: Wakeup[];
}

/** Runs the procedure that a call names. The engine supplies it, and a backend the connection. */
export type Perform = (db: Db, call: Call) => Promise<Answer>;

/** What a backend has to tell without being asked. */
export type News = { wakeups: Wakeup[] } | { cannotListen: true };

/** Where calls run. */
export interface Backend {
  run(call: Call): Promise<Answer>;
  /** Only PostgreSQL has other nodes to hear from. */
  listen?(listener: (news: News) => void): void;
  close(): Promise<void>;
}

export function isTransaction({ kind }: Call): boolean {
  return kind === "shared" || kind === "apart" || kind === "write" || kind === "lease";
}
