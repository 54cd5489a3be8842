// A TLS handshake costs as much CPU as dozens of requests, so connections are kept, shared, and opened reluctantly.
//
// A request takes an idle connection if there is one. Otherwise it joins its account's *line* for that origin, and
// takes the first connection that comes free. A line without a connection may open one at once. One that has some
// may double them each time that it has failed to empty for about as long as opening one takes. It does not while some
// are still to open: a receiver that is slow to shake hands would only get slower.

import { LRUCache } from "lru-cache";
import { type Pems, sizeOfTls } from "../rules/credentials.ts";
import type { Clock } from "../runtime/clock.ts";
import { getOrAdd } from "../runtime/collections.ts";
import { Connection, type Way } from "./connection.ts";
import { IdleConnections } from "./idle.ts";
import { Stagger } from "./stagger.ts";

/** How long a line waits before it grows. The wait is by real time, like the opening that it stands for. */
const PATIENCE_MS = { least: 10, unmeasured: 50, most: 100 };

/** A connection that has taken this long to open may never do so, and no longer keeps its line from growing. */
const LONGEST_OPENING_MS = 2000;

/** Each takes 2 to 5 ms of CPU, all of which a ready webhook may have to wait for. With distant hosts, 250 start a second. */
const HANDSHAKES = { atOnce: 1, countedMs: 4 };

/**
 * With an endpoint's own certificates a handshake takes 3 to 25 ms, roughly by their size. These take turns among
 * themselves, and each counts for longer than it takes, which leaves the thread time for everything else.
 */
const ownHandshakeMs = (tls: Pems) => 10 + sizeOfTls(tls) / 400;

/** A request that needs a connection. */
export interface Borrower extends Way {
  account: string;
  /** Those that have just been checked. A connection to any other will not do. */
  addresses: readonly string[];
  /** `patient` waits in the line, `hurried` opens a connection as soon as it may, and `new` also takes no used one. */
  wants: "patient" | "hurried" | "new";
  /** Called once, perhaps at once. Without a connection, it is to `open` one. */
  proceed(connection?: Connection): void;
}

interface Line {
  origin: Origin;
  account: string;
  /** Connections that it is using or opening. */
  busy: Set<Connection>;
  waiting: Set<Borrower>;
  /** Those of them that have not been allowed to open a connection. */
  patient: Set<Borrower>;
  /** Those who have been, each with how to give up its turn at a handshake. */
  turns: Map<Borrower, () => void>;
  growth?: NodeJS.Timeout;
}

/** It exists only while a line does. */
interface Origin {
  name: string;
  lines: Map<string, Line>;
  /** Of all lines, those who would take a used connection, longest waiting first. */
  waiting: Map<Borrower, Line>;
}

export class Pool {
  isClosed = false;
  readonly #patienceMs = new LRUCache<string, number>({ max: 10_000 });
  readonly #idle: IdleConnections;
  readonly #handshakes = new Stagger(HANDSHAKES);
  readonly #ownHandshakes = new Stagger(HANDSHAKES);
  readonly #origins = new Map<string, Origin>();
  readonly #busy = new Map<Connection, Line>();

  /** Only idle connections are bounded here. The caller's slots bound the busy ones. */
  constructor(clock: Clock, mostIdle: number) {
    this.#idle = new IdleConnections(clock, mostIdle);
  }

  /** The connection must be given back. */
  borrow(borrower: Borrower): void {
    const line = this.#lineOf(borrower);
    const idle = borrower.wants !== "new" && this.#idle.take(line.origin.name, borrower.addresses);
    if (idle) {
      this.#lend(idle, line);
      borrower.proceed(idle);
      return;
    }
    const isAlone = line.busy.size === 0 && line.waiting.size === 0;
    line.waiting.add(borrower);
    if (borrower.wants !== "new") line.origin.waiting.set(borrower, line);
    if (isAlone || borrower.wants !== "patient") {
      this.#allowOpening(borrower, line);
    } else {
      line.patient.add(borrower);
      if (!line.growth) this.#growLater(line);
    }
  }

  /** For one who is waiting, and no longer wants to. */
  withdraw(borrower: Borrower): void {
    const line = this.#lineOf(borrower);
    this.#leave(borrower, line);
    this.#tidy(line);
  }

  /** A borrower has one turn at a handshake, however many addresses it then tries. */
  open(borrower: Borrower, address: string, isFirstTry: boolean): Connection {
    const { destination, tls } = borrower;
    const uncount = destination.secure && isFirstTry && !tls ? this.#handshakes.count() : undefined;
    if (tls && isFirstTry) this.#ownHandshakes.count(ownHandshakeMs(tls));
    const connection = new Connection(borrower, address, this.#onOpened(destination.origin, uncount));
    this.#lend(connection, this.#lineOf(borrower));
    return connection;
  }

  /** With a `keepAliveMs` of zero it is closed. */
  giveBack(connection: Connection, keepAliveMs: number): void {
    const line = this.#busy.get(connection) as Line;
    if (keepAliveMs === 0 || line.origin.waiting.size === 0) {
      this.#release(connection, line, keepAliveMs);
      return;
    }
    // Bytes that came after the answer may be read next. They must not be taken for the next request's answer.
    let isSpoiled = false;
    const spoil = () => {
      isSpoiled = true;
    };
    connection.listener = { onBytes: spoil, onEnd: spoil };
    setImmediate(() => this.#release(connection, line, isSpoiled ? 0 : keepAliveMs));
  }

  /** Borrowers proceed, and find `isClosed`. */
  close(): void {
    this.isClosed = true;
    this.#idle.close();
    for (const line of [...this.#origins.values()].flatMap((origin) => [...origin.lines.values()])) {
      for (const borrower of line.waiting) this.#serve(borrower, line);
    }
    for (const connection of this.#busy.keys()) connection.listener?.onEnd(new Error("The pool is closed"));
  }

  /** Apart from `open`, so that the connection does not keep its first request in memory. */
  #onOpened(origin: string, uncount: (() => void) | undefined): () => void {
    const start = performance.now();
    return () => {
      const tookMs = performance.now() - start;
      this.#patienceMs.set(origin, Math.min(Math.max(tookMs, PATIENCE_MS.least), PATIENCE_MS.most));
      uncount?.();
    };
  }

  #release(connection: Connection, line: Line, keepAliveMs: number): void {
    this.#busy.delete(connection);
    line.busy.delete(connection);
    if (keepAliveMs > 0 && !this.isClosed) {
      this.#passOn(connection, line, keepAliveMs);
    } else {
      connection.destroy();
      this.#grow(line, 1);
    }
    this.#tidy(line);
  }

  /** Its own line comes first, or an account whose requests hang would take every connection to a shared host. */
  #passOn(connection: Connection, from: Line, keepAliveMs: number): void {
    const { origin } = from;
    const [own] = from.waiting;
    const [next] = own && origin.waiting.has(own) ? [own] : origin.waiting.keys();
    const line = next?.addresses.includes(connection.address) && origin.waiting.get(next);
    if (next && line) {
      this.#lend(connection, line);
      this.#serve(next, line, connection);
    } else {
      this.#idle.add(connection, origin.name, from.account, keepAliveMs);
    }
  }

  #growLater(line: Line): void {
    const grow = () => {
      this.#growLater(line);
      if (!isGrowing(line)) this.#grow(line, Math.max(1, line.busy.size));
      this.#tidy(line);
    };
    line.growth = setTimeout(grow, this.#patienceMs.get(line.origin.name) ?? PATIENCE_MS.unmeasured);
  }

  #grow(line: Line, count: number): void {
    let left = count;
    for (const borrower of line.patient) {
      if (left-- === 0) break;
      this.#allowOpening(borrower, line);
    }
  }

  #allowOpening(borrower: Borrower, line: Line): void {
    line.patient.delete(borrower);
    const start = () => this.#serve(borrower, line);
    if (!borrower.destination.secure) {
      start();
      return;
    }
    const giveUp = (borrower.tls ? this.#ownHandshakes : this.#handshakes).inTurn(line.account, start);
    // Before its turn it may get a connection that has come free.
    if (line.waiting.has(borrower)) line.turns.set(borrower, giveUp);
  }

  #serve(borrower: Borrower, line: Line, connection?: Connection): void {
    this.#leave(borrower, line);
    borrower.proceed(connection);
    this.#tidy(line);
  }

  #leave(borrower: Borrower, line: Line): void {
    line.turns.get(borrower)?.();
    for (const each of [line.waiting, line.patient, line.turns, line.origin.waiting]) each.delete(borrower);
  }

  #lend(connection: Connection, line: Line): void {
    this.#busy.set(connection, line);
    line.busy.add(connection);
  }

  #lineOf({ account, destination: { origin: name } }: Borrower): Line {
    const origin = getOrAdd(this.#origins, name, () => ({
      name,
      lines: new Map(),
      waiting: new Map(),
    }));
    return getOrAdd(origin.lines, account, () => ({
      origin,
      account,
      busy: new Set(),
      waiting: new Set(),
      patient: new Set(),
      turns: new Map(),
    }));
  }

  #tidy(line: Line): void {
    if (line.patient.size > 0) return;
    clearTimeout(line.growth);
    line.growth = undefined;
    const { origin } = line;
    if (line.busy.size > 0 || line.waiting.size > 0 || origin.lines.get(line.account) !== line) return;
    origin.lines.delete(line.account);
    if (origin.lines.size === 0) this.#origins.delete(origin.name);
  }
}

function isGrowing({ turns, busy }: Line): boolean {
  const recently = performance.now() - LONGEST_OPENING_MS;
  return turns.size > 0 || [...busy].some(({ isOpen, begunAt }) => !isOpen && begunAt > recently);
}
