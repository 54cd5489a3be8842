import { MINUTE, SECOND } from "../rules/duration.ts";
import type { Clock } from "../runtime/clock.ts";
import { getOrAdd } from "../runtime/collections.ts";
import type { Connection } from "./connection.ts";

/** Longer than most receivers keep theirs: nginx for 75 s, and AWS's load balancer for 60. */
const LONGEST_MS = 3 * MINUTE;

/** A request needs a moment to get there, and must not arrive just as the receiver hangs up. */
const MARGIN_MS = SECOND;

const SWEEP_MS = 5 * SECOND;

interface Entry {
  connection: Connection;
  origin: string;
  /** The last to use it. Any account may be the next. */
  account: string;
  expiresAt: number;
}

/** Connections that wait for their next request, for as long as their receivers keep them. */
export class IdleConnections {
  readonly #clock: Clock;
  readonly #most: number;
  /** Both have the longest idle first. */
  readonly #byOrigin = new Map<string, Entry[]>();
  readonly #byAccount = new Map<string, Set<Entry>>();
  #size = 0;
  #cancelSweep: (() => void) | undefined;

  constructor(clock: Clock, most: number) {
    this.#most = most;
    this.#clock = clock;
  }

  add(connection: Connection, origin: string, account: string, keepAliveMs: number): void {
    const lifeMs = Math.min(Math.max(keepAliveMs - MARGIN_MS, keepAliveMs / 2), LONGEST_MS);
    const entry = { connection, origin, account, expiresAt: this.#clock.elapsed() + lifeMs };
    const drop = () => this.#drop(entry);
    // Bytes that nobody asked for would be taken for the next request's answer.
    connection.listener = { onBytes: drop, onEnd: drop };
    getOrAdd(this.#byOrigin, origin, () => []).push(entry);
    getOrAdd(this.#byAccount, account, () => new Set()).add(entry);
    if (++this.#size > this.#most) this.#dropOne();
    this.#cancelSweep ??= this.#clock.after(SWEEP_MS, () => this.#sweep());
  }

  /** Gives the one that was used last, so that those which a burst has left over get to expire. */
  take(origin: string, addresses: readonly string[]): Connection | undefined {
    const now = this.#clock.elapsed();
    const entry = this.#byOrigin
      .get(origin)
      ?.findLast(({ connection, expiresAt }) => expiresAt > now && addresses.includes(connection.address));
    if (entry) this.#remove(entry);
    return entry?.connection;
  }

  /** Closes the oldest of the account that has the most, so that one with very many hosts displaces only its own. */
  #dropOne(): void {
    let most = new Set<Entry>();
    for (const entries of this.#byAccount.values()) if (entries.size > most.size) most = entries;
    const [oldest] = most;
    if (oldest) this.#drop(oldest);
  }

  close(): void {
    this.#cancelSweep?.();
    this.#dropExpired(Infinity);
  }

  #sweep(): void {
    this.#dropExpired(this.#clock.elapsed());
    this.#cancelSweep = this.#size > 0 ? this.#clock.after(SWEEP_MS, () => this.#sweep()) : undefined;
  }

  #dropExpired(now: number): void {
    for (const entries of this.#byAccount.values()) {
      for (const entry of entries) if (entry.expiresAt <= now) this.#drop(entry);
    }
  }

  #drop(entry: Entry): void {
    this.#remove(entry);
    entry.connection.destroy();
  }

  #remove(entry: Entry): void {
    const ofOrigin = this.#byOrigin.get(entry.origin) ?? [];
    ofOrigin.splice(ofOrigin.lastIndexOf(entry), 1);
    if (ofOrigin.length === 0) this.#byOrigin.delete(entry.origin);
    const ofAccount = this.#byAccount.get(entry.account);
    ofAccount?.delete(entry);
    if (ofAccount?.size === 0) this.#byAccount.delete(entry.account);
    this.#size--;
  }
}
