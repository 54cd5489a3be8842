import { LRUCache } from "lru-cache";
import { SECOND } from "../rules/duration.ts";
import { internalError, type Outcome } from "../rules/outcome.ts";
import type { Clock } from "../runtime/clock.ts";
import { Dns } from "./dns.ts";
import { Exchange, type Route, type WaitListener } from "./exchange.ts";
import { type Failure, lookupFailure, STOPPED } from "./failures.ts";
import { checkAddresses, checkTyping, checkUrl, type DestinationPolicy, type Objection } from "./policy.ts";
import { Pool } from "./pool.ts";
import { requestBytes, type WebhookRequest } from "./request.ts";
import { Stagger } from "./stagger.ts";

/** URLs, and names, to remember: a few megabytes. A miss only costs parsing or looking up again. */
const CACHE_SIZE = 10_000;

/** Someone is waiting for the save, and every attempt checks again anyway. */
const CHECK_WAIT = 2 * SECOND;

/** Each takes a few tenths of a millisecond of CPU. With a slow server this comes to 1,000 a second. */
const LOOKUPS = { atOnce: 4, countedMs: 4 };

/** A name's checked addresses, or why nothing can be sent to it. */
type Resolution = string[] | Failure;

/** Makes attempts: each one POST, under a deadline, to an address that the destination policy allows. */
export interface Sender {
  /** Never rejects. */
  send(request: WebhookRequest, onWait?: WaitListener): Promise<Outcome>;
  /** Why a URL cannot be saved, judged by a lookup of its own. A name that does not resolve yet passes. */
  check(url: string): Promise<Objection | undefined>;
  /** Closes every connection. Attempts that this cuts short end as `internal_error`. */
  close(): void;
}

export interface SenderSettings {
  policy: DestinationPolicy;
  /** With none, the system's are used. */
  dnsServers: string[];
  /** Idle connections are closed to keep within this. */
  mostSockets: number;
}

/** Does the work in the thread that calls it. */
export class DirectSender implements Sender {
  readonly #policy: DestinationPolicy;
  readonly #clock: Clock;
  readonly #dns: Dns;
  readonly #pool: Pool;
  readonly #lookups = new Stagger(LOOKUPS);
  readonly #routes = new LRUCache<string, Route | Objection>({
    max: CACHE_SIZE,
    memoMethod: (url) => checkUrl(url, this.#policy),
  });
  readonly #resolved = new LRUCache<string, { resolution: Resolution; expires: number }>({ max: CACHE_SIZE });
  readonly #resolving = new Map<string, Promise<Resolution>>();

  constructor({ policy, dnsServers, mostSockets }: SenderSettings, clock: Clock) {
    this.#policy = policy;
    this.#clock = clock;
    this.#dns = new Dns(dnsServers, clock);
    this.#pool = new Pool(clock, mostSockets);
  }

  send(request: WebhookRequest, onWait?: WaitListener): Promise<Outcome> {
    const route = this.#routes.memo(request.url);
    if ("error" in route) return Promise.resolve({ ...internalError(route.detail), error: route.error });
    if (!this.#lookups.isFull || this.#known(route)) return this.#exchange(request, route, onWait);

    onWait?.(true);
    return new Promise((resolve) => {
      this.#lookups.inTurn(request.account, () => {
        onWait?.(false);
        resolve(this.#exchange(request, route, onWait));
      });
    });
  }

  async check(url: string): Promise<Objection | undefined> {
    const destination = checkTyping(url) ?? checkUrl(url, this.#policy);
    if ("error" in destination) return destination;
    if (destination.literal) return undefined;
    const addresses = await new Promise<string[]>((resolve) => {
      const cancel = this.#clock.after(CHECK_WAIT, () => resolve([]));
      this.#dns
        .lookUp(destination.hostname)
        .then(
          (answer) => resolve(answer.addresses),
          () => resolve([]),
        )
        .finally(cancel);
    });
    return checkAddresses(destination.hostname, addresses, this.#policy);
  }

  close(): void {
    this.#pool.close();
    this.#dns.close();
  }

  #exchange(request: WebhookRequest, route: Route, onWait: WaitListener | undefined): Promise<Outcome> {
    if (this.#pool.isClosed) return Promise.resolve(internalError(STOPPED.detail));
    const { account, timeoutMs } = request;
    let bytes: Buffer;
    try {
      bytes = requestBytes(request, route);
    } catch (error) {
      const { code, name } = error as NodeJS.ErrnoException;
      return Promise.resolve(internalError(`Relay could not build the request (${code ?? name}).`));
    }

    return new Promise((onOutcome) => {
      const options = { account, route, bytes, timeoutMs, onWait, onOutcome };
      const exchange = new Exchange(options, this.#pool, this.#clock);
      const proceed = (to: Resolution) => (Array.isArray(to) ? exchange.sendTo(to) : exchange.finish(to));
      const resolution = this.#known(route) ?? this.#resolve(route.hostname);
      if (resolution instanceof Promise) resolution.then(proceed);
      else proceed(resolution);
    });
  }

  /** Undefined if it takes a new lookup. */
  #known({ hostname, literal }: Route): Resolution | Promise<Resolution> | undefined {
    if (literal) return [hostname];
    const known = this.#resolved.get(hostname);
    return known && this.#clock.elapsed() < known.expires ? known.resolution : this.#resolving.get(hostname);
  }

  #resolve(name: string): Promise<Resolution> {
    const uncount = this.#lookups.count();
    const pending = this.#lookUp(name).finally(() => {
      this.#resolving.delete(name);
      uncount();
    });
    this.#resolving.set(name, pending);
    return pending;
  }

  async #lookUp(name: string): Promise<Resolution> {
    try {
      const { addresses, ttlMs } = await this.#dns.lookUp(name);
      const resolution = checkAddresses(name, addresses, this.#policy) ?? addresses;
      this.#resolved.set(name, { resolution, expires: this.#clock.elapsed() + ttlMs });
      return resolution;
    } catch (error) {
      return lookupFailure(error as NodeJS.ErrnoException, name);
    }
  }
}
