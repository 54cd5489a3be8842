import { LRUCache } from "lru-cache";
import { SECOND } from "../rules/duration.ts";
import { internalError, type Outcome } from "../rules/outcome.ts";
import type { Clock } from "../runtime/clock.ts";
import { Connections } from "./connections.ts";
import { Dns } from "./dns.ts";
import { Exchange, type Route, type WebhookRequest } from "./exchange.ts";
import { type Failure, lookupFailure } from "./failures.ts";
import { checkAddresses, checkTyping, checkUrl, type DestinationPolicy, type Objection } from "./policy.ts";

/** URLs, and names, to remember: a few megabytes. A miss only costs parsing or looking up again. */
const CACHE_SIZE = 10_000;

/** Someone is waiting for the save, and every attempt checks again anyway. */
const CHECK_WAIT = 2 * SECOND;

/** A name's checked addresses, or why nothing can be sent to it. */
type Resolution = string[] | Failure;

/** Makes attempts: each one POST, under a deadline, to an address that the destination policy allows. */
export class Sender {
  readonly #policy: DestinationPolicy;
  readonly #clock: Clock;
  readonly #dns: Dns;
  readonly #connections = new Connections();
  readonly #routes = new LRUCache<string, Route | Objection>({
    max: CACHE_SIZE,
    memoMethod: (url) => checkUrl(url, this.#policy),
  });
  readonly #resolved = new LRUCache<string, { resolution: Resolution; expires: number }>({ max: CACHE_SIZE });
  readonly #resolving = new Map<string, Promise<Resolution>>();

  /** With no `dnsServers`, the system's are used. */
  constructor(options: { policy: DestinationPolicy; dnsServers: string[]; clock: Clock }) {
    this.#policy = options.policy;
    this.#clock = options.clock;
    this.#dns = new Dns(options.dnsServers, options.clock);
  }

  /** Never rejects. */
  send(request: WebhookRequest): Promise<Outcome> {
    const route = this.#routes.memo(request.url);
    if ("error" in route) return Promise.resolve({ ...internalError(route.detail), error: route.error });

    return new Promise((resolve) => {
      const exchange = new Exchange(request, route, this.#connections, this.#clock, resolve);
      const proceed = (to: Resolution) => (Array.isArray(to) ? exchange.sendTo(to) : exchange.finish(to));
      const resolution = route.literal ? [route.hostname] : this.#resolve(route.hostname);
      if (resolution instanceof Promise) resolution.then(proceed);
      else proceed(resolution);
    });
  }

  /** Why a URL cannot be saved, judged by a lookup of its own. A name that does not resolve yet passes. */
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

  /** Closes the pooled connections. Attempts that this cuts short end as `internal_error`. */
  close(): void {
    this.#connections.close();
    this.#dns.close();
  }

  #resolve(name: string): Resolution | Promise<Resolution> {
    const known = this.#resolved.get(name);
    if (known && this.#clock.elapsed() < known.expires) return known.resolution;
    let pending = this.#resolving.get(name);
    if (!pending) {
      pending = this.#lookUp(name).finally(() => this.#resolving.delete(name));
      this.#resolving.set(name, pending);
    }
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
