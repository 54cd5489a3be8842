import { SECOND } from "../rules/duration.ts";
import { internalError, type Outcome } from "../rules/outcome.ts";
import type { Clock } from "../runtime/clock.ts";
import { Attempt, type Route, type WebhookRequest } from "./attempt.ts";
import { Connections } from "./connections.ts";
import { Dns } from "./dns.ts";
import { type Failure, lookupFailure } from "./failures.ts";
import { checkAddresses, checkTyping, checkUrl, type DestinationPolicy, type Refusal } from "./policy.ts";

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
  readonly #routes = new Map<string, Route | Refusal>();
  readonly #resolved = new Map<string, { resolution: Resolution; expires: number }>();
  readonly #resolving = new Map<string, Promise<Resolution>>();

  /** With no `dnsServers`, the system's are used. */
  constructor(options: { policy: DestinationPolicy; dnsServers: string[]; clock: Clock }) {
    this.#policy = options.policy;
    this.#clock = options.clock;
    this.#dns = new Dns(options.dnsServers, options.clock);
  }

  /** Never rejects. */
  send(request: WebhookRequest): Promise<Outcome> {
    const { url } = request;
    const route = this.#routes.get(url) ?? remember(this.#routes, url, checkUrl(url, this.#policy));
    if ("error" in route) return Promise.resolve({ ...internalError(route.detail), error: route.error });

    return new Promise((resolve) => {
      const attempt = new Attempt(request, route, this.#connections, this.#clock, resolve);
      const proceed = (to: Resolution) => (Array.isArray(to) ? attempt.sendTo(to) : attempt.finish(to));
      const resolution = route.literal ? [route.hostname] : this.#resolve(route.hostname);
      if (resolution instanceof Promise) resolution.then(proceed);
      else proceed(resolution);
    });
  }

  /** Why a URL cannot be saved, judged by a lookup of its own. A name that does not resolve yet passes. */
  async check(url: string): Promise<Refusal | undefined> {
    const destination = checkTyping(url) ?? checkUrl(url, this.#policy);
    if ("error" in destination) return destination;
    if (destination.literal) return undefined;
    const addresses = await new Promise<string[]>((resolve) => {
      const cancel = this.#clock.at(this.#clock.now() + CHECK_WAIT, () => resolve([]));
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
    if (known && this.#clock.now() < known.expires) return known.resolution;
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
      remember(this.#resolved, name, { resolution, expires: this.#clock.now() + ttlMs });
      return resolution;
    } catch (error) {
      return lookupFailure(error as NodeJS.ErrnoException, name);
    }
  }
}

function remember<Value>(cache: Map<string, Value>, key: string, value: Value): Value {
  if (cache.size >= CACHE_SIZE) cache.clear();
  cache.set(key, value);
  return value;
}
