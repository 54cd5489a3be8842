import { SECOND } from "../rules/duration.ts";
import type { Outcome } from "../rules/outcome.ts";
import type { Clock } from "../runtime/clock.ts";
import type { ComingToken, QueueListener } from "./coming-token.ts";
import type { Connection, Way } from "./connection.ts";
import { type Failure, NOT_HTTP, REDIRECT, STOPPED, socketFailure } from "./failures.ts";
import type { Destination } from "./policy.ts";
import type { Borrower, Pool } from "./pool.ts";
import { ResponseReader } from "./response.ts";
import { Stopwatch } from "./stopwatch.ts";

/**
 * How long the two bodies may take to end once the status is known. The outcome is decided by then,
 * so a receiver that writes or reads slowly may not hold a slot for long.
 */
const BODY_WAIT = SECOND;

/** How long an address may take to connect while others are untried: enough to resend one lost SYN. */
const CONNECT_WAIT = 2 * SECOND;

/** A name can have thousands. */
const MOST_ADDRESSES = 16;

const SLOW_TO_CONNECT = { name: "Error", message: "Connecting took too long", code: "ETIMEDOUT" };

/** A destination, and what its last attempt showed. */
export interface Route extends Destination {
  /** This address is tried first. */
  answeredAt?: string;
  /** The receiver did not keep the connection. */
  hungUp?: boolean;
}

/** A name's checked addresses, or why nothing can be sent to it. */
export type Resolution = string[] | Failure;

/**
 * Hears when an attempt has to wait for a lookup or a connection, and when it goes on. Whoever listens is spacing
 * requests out, so the pool has no burst to sit out and opens a connection as soon as it may.
 */
export type WaitListener = (isWaiting: boolean) => void;

export interface ExchangeOptions extends Omit<Way, "destination"> {
  account: string;
  route: Route;
  /** The whole request. It is not asked for before any token has come. */
  bytes(): Buffer;
  /** If the answer's body is needed, how much of it. It then has until the deadline to come. */
  bodyBytes?: number;
  timeoutMs: number;
  onWait: WaitListener | undefined;
  onQueue?: QueueListener;
  /** Called before the connection goes to anyone else. Without an outcome, it was withdrawn unsent. */
  onEnd(outcome?: Outcome, response?: ResponseReader): void;
}

/**
 * One attempt, from its deadline's start to its outcome: token → dns → connect → tls → wait → body.
 * It goes back to connect when an address cannot be reached, or a kept connection turns out to be stale.
 * Once the status is in, whatever else happens only ends the wait for the bodies.
 *
 * While it waits for a turn or for the pool, its stopwatch is paused: that time is not the receiver's.
 */
export class Exchange {
  readonly #options: ExchangeOptions;
  readonly #pool: Pool;
  readonly #clock: Clock;
  readonly #stopwatch: Stopwatch;
  /** Of the wait for an address to connect, or for the bodies to end. */
  #cancelTimer: (() => void) | undefined;
  /** Set while it waits in a queue. */
  #giveUpPlace: (() => void) | undefined;
  #addresses: readonly string[] = [];
  #firstFailure: Failure | undefined;
  #connection: Connection | undefined;
  #isReused = false;
  #isWritten = false;
  #isWaiting = false;
  #response: ResponseReader;
  #isWithdrawn = false;
  #finished = false;

  constructor(options: ExchangeOptions, pool: Pool, clock: Clock) {
    this.#options = options;
    this.#pool = pool;
    this.#clock = clock;
    this.#response = new ResponseReader(options.bodyBytes);
    this.#stopwatch = new Stopwatch(clock, options.timeoutMs, (failure) => this.finish(failure));
  }

  /** The token URL's time counts toward the timeout. `goOn` is not called if the attempt ends first. */
  waitForToken(coming: ComingToken, goOn: (token: string) => void): void {
    this.#resume();
    this.#stopwatch.enter("token");
    this.#tell(true);
    coming.listen((isQueued) => {
      if (this.#finished) return;
      if (isQueued) this.#stopwatch.pause();
      else this.#stopwatch.resume();
    });
    void coming.result.then((token) => {
      if (typeof token !== "string") return this.finish(token);
      if (this.#finished) return;
      this.#stopwatch.enter("dns");
      goOn(token);
    });
  }

  /** Until `sendTo` or the pool lets it go on. `giveUpPlace` is called if it is withdrawn first. */
  waitInQueue(giveUpPlace: () => void): void {
    this.#giveUpPlace = giveUpPlace;
    this.#stopwatch.pause();
    this.#options.onQueue?.(true);
    this.#tell(true);
  }

  /** Sends to the first of the addresses that accepts a connection. */
  sendTo(resolution: Resolution | Promise<Resolution>): void {
    if (this.#finished) return;
    this.#resume();
    if (resolution instanceof Promise) {
      this.#tell(true);
      void resolution.then((resolved) => this.sendTo(resolved));
    } else if (Array.isArray(resolution)) {
      this.#addresses = resolution;
      this.#borrow(this.#options.onWait ? "hurried" : "patient");
    } else {
      this.finish(resolution);
    }
  }

  /** Ends the attempt. `failure` counts only if no status has come. */
  finish(failure?: Failure): void {
    if (this.#finished) return;
    this.#finished = true;
    const response = this.#response;
    const { status = null, headers } = response;
    this.#options.route.answeredAt = status === null ? undefined : this.#connection?.address;
    if (status !== null) this.#options.route.hungUp = response.keepAliveMs === 0;

    const problem = status === null ? failure : status >= 300 && status < 400 ? REDIRECT : undefined;
    const body = status === null ? undefined : response.body;
    const outcome = {
      response_status_code: status,
      response_body: body?.text ?? null,
      response_truncated: body?.isCut ?? false,
      error: problem?.error ?? null,
      error_detail: problem?.detail ?? null,
      ...this.#stopwatch.stop(),
      retry_after: headers.get("retry-after") ?? null,
      location: headers.get("location") ?? null,
    };
    this.#options.onEnd(
      problem?.proxy_fault ? { ...outcome, proxy_fault: problem.proxy_fault } : outcome,
      response,
    );
    // Only a connection with nothing left to say in either direction can serve again.
    this.#giveBack(this.#isWritten ? response.keepAliveMs : 0);
  }

  /** It writes nothing from now on. A connection that is opening is left to open, for others to use. */
  withdraw(): void {
    this.#isWithdrawn = true;
    if (!this.#finished && !this.#connection) this.#endUnsent();
  }

  #endUnsent(): void {
    this.#finished = true;
    this.#stopwatch.stop();
    this.#giveUpPlace?.();
    this.#options.onEnd();
    this.#giveBack(Infinity);
  }

  #resume(): void {
    this.#giveUpPlace = undefined;
    this.#stopwatch.resume();
    this.#options.onQueue?.(false);
  }

  #borrow(wants: Borrower["wants"]): void {
    const { account, route, tls, proxy } = this.#options;
    const borrower: Borrower = {
      account,
      destination: route,
      tls,
      proxy,
      addresses: this.#addresses,
      wants,
      proceed: (connection) => {
        this.#resume();
        if (connection) this.#reuse(connection);
        else this.#open(borrower, inOrderFor(route, this.#addresses));
      },
    };
    this.#stopwatch.enter("connect");
    this.#pool.borrow(borrower);
    if (!this.#connection && !this.#finished) this.waitInQueue(() => this.#pool.withdraw(borrower));
  }

  #reuse(connection: Connection): void {
    this.#connection = connection;
    this.#isReused = true;
    connection.listener = {
      onBytes: (bytes) => this.#read(bytes),
      onEnd: (error) => {
        const isStale = this.#response.bytesRead === 0 && !this.#pool.isClosed;
        if (isStale) this.#replaceStale();
        else this.#conclude(this.#failureOf(error, connection));
      },
    };
    this.#write(connection);
  }

  #open(borrower: Borrower, [address, ...untried]: string[]): void {
    if (this.#pool.isClosed || address === undefined) {
      this.finish(this.#pool.isClosed ? STOPPED : this.#firstFailure);
      return;
    }
    const connection = this.#pool.open(borrower, address, this.#firstFailure === undefined);
    const onEnd = (error: NodeJS.ErrnoException) => {
      const failure = this.#failureOf(error, connection);
      if (this.#stopwatch.phase !== "connect" || failure.proxy_fault) return this.finish(failure);
      // The first failure says most: later addresses tend to be IPv6 ones that this machine cannot reach.
      this.#firstFailure ??= failure;
      this.#giveBack(0);
      this.#open(borrower, untried);
    };
    this.#connection = connection;
    this.#isReused = false;
    // If every request needs a connection of its own, opening them delays all alike and bunches none.
    this.#tell(!this.#options.route.hungUp);
    connection.listener = {
      onConnect: () => {
        this.#stopTimer();
        if (this.#options.route.secure) this.#stopwatch.enter("tls");
      },
      onReady: () => this.#write(connection),
      onBytes: (bytes) => this.#read(bytes),
      onEnd,
    };
    if (untried.length === 0) return;
    const waitMs = Math.min(CONNECT_WAIT, this.#options.timeoutMs / 2);
    this.#cancelTimer = this.#clock.after(waitMs, () => onEnd(SLOW_TO_CONNECT));
  }

  /** The receiver closed a kept connection before this request got there, which is no fault of its own. */
  #replaceStale(): void {
    this.#giveBack(0);
    this.#response = new ResponseReader(this.#options.bodyBytes);
    if (this.#isWithdrawn) this.#endUnsent();
    else this.#borrow("new");
  }

  #write(connection: Connection): void {
    if (this.#isWithdrawn) this.#endUnsent();
    // After a stall, the deadline may be about to end this attempt. Sending now would only make a duplicate.
    if (this.#finished || this.#stopwatch.isOverdue) return;
    this.#tell(false);
    this.#stopwatch.enter("wait");
    this.#isWritten = false;
    connection.write(this.#options.bytes(), () => {
      if (connection !== this.#connection) return;
      this.#isWritten = true;
      if (this.#response.hasEnded) this.#conclude();
    });
  }

  #read(bytes: string): void {
    const response = this.#response;
    const hadStatus = response.status !== undefined;
    response.read(bytes);
    if (response.status === undefined) {
      if (response.hasEnded) this.finish(NOT_HTTP);
      return;
    }
    if (!hadStatus) this.#stopwatch.enter("body");
    // Over TLS a quick answer is often read before Node hears that its write is done. That must not cost the connection.
    if (response.hasEnded && this.#isWritten) this.#conclude();
    else if (!this.#options.bodyBytes)
      this.#cancelTimer ??= this.#clock.after(BODY_WAIT, () => this.#conclude());
  }

  /** Some servers say goodbye to an idle connection with a 408, which can cross a request on its way. */
  #conclude(failure?: Failure): void {
    const { status, keepAliveMs } = this.#response;
    if (this.#isReused && status === 408 && keepAliveMs === 0) this.#replaceStale();
    else this.finish(failure);
  }

  #failureOf(error: NodeJS.ErrnoException, connection: Connection): Failure {
    if (this.#pool.isClosed) return STOPPED;
    return socketFailure(error, this.#stopwatch.phase, connection, this.#options.tls?.cert !== undefined);
  }

  #giveBack(keepAliveMs: number): void {
    const connection = this.#connection;
    this.#connection = undefined;
    this.#stopTimer();
    if (connection) this.#pool.giveBack(connection, keepAliveMs);
  }

  #tell(isWaiting: boolean): void {
    if (isWaiting !== this.#isWaiting) this.#options.onWait?.(isWaiting);
    this.#isWaiting = isWaiting;
  }

  #stopTimer(): void {
    this.#cancelTimer?.();
    this.#cancelTimer = undefined;
  }
}

function inOrderFor({ answeredAt }: Route, addresses: readonly string[]): string[] {
  return [
    ...addresses.filter((each) => each === answeredAt),
    ...addresses.filter((each) => each !== answeredAt),
  ].slice(0, MOST_ADDRESSES);
}
