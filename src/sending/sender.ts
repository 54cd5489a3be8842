import { LRUCache } from "lru-cache";
import type { OAuthClient, Tls } from "../rules/credentials.ts";
import { SECOND } from "../rules/duration.ts";
import { type AttemptError, internalError, type Outcome } from "../rules/outcome.ts";
import type { Clock } from "../runtime/clock.ts";
import { getOrAdd } from "../runtime/collections.ts";
import type { ComingToken } from "./coming-token.ts";
import { Dns } from "./dns.ts";
import { withoutEcho } from "./echo.ts";
import {
  Exchange,
  type ExchangeOptions,
  type Resolution,
  type Route,
  type WaitListener,
} from "./exchange.ts";
import { type Failure, KnownFailure, lookupFailure, STOPPED } from "./failures.ts";
import { checkAddresses, checkTyping, checkUrl, type DestinationPolicy, type Objection } from "./policy.ts";
import { Pool } from "./pool.ts";
import { OutboundProxy, type ProxySettings } from "./proxy.ts";
import { type Post, post, type WebhookRequest, webhookPost } from "./request.ts";
import { Stagger } from "./stagger.ts";
import { fieldsIn, TOKEN_ANSWER_BYTES, type TokenAnswer, type TokenPost, Tokens } from "./tokens.ts";

/** URLs, and names, to remember: a few megabytes. A miss only costs parsing or looking up again. */
const CACHE_SIZE = 10_000;

/** Someone is waiting for the save, and every attempt checks again anyway. */
const CHECK_WAIT = 2 * SECOND;

/** Each takes a few tenths of a millisecond of CPU. With a slow server this comes to 1,000 a second. */
const LOOKUPS = { atOnce: 4, countedMs: 4 };

/** A token can take two requests, and a millisecond to read. So a thread asks for 250 a second at most. */
const TOKEN_REQUESTS = { atOnce: 1, countedMs: 4 };

/** Through a proxy, these may be its doing as well as the receiver's. */
const ANYONES_FAULT = new Set<AttemptError | null>([
  "timeout",
  "connection_reset",
  "network_error",
  "host_unreachable",
  "blocked_target",
  "internal_error",
]);

/** Makes attempts: each one POST, under a deadline, to an address that the destination policy allows. */
export interface Sender {
  /** Never rejects. Gives undefined if the request was withdrawn, and so not sent. */
  send(request: WebhookRequest, onWait?: WaitListener): Promise<Outcome | undefined>;
  /** Calls back in a later turn of the event loop, once a request would not have to queue behind many others. */
  whenCaughtUp(callback: () => void): void;
  /** Withdraws the requests that have not left: one endpoint's, or all. */
  withdraw(endpointId?: string): void;
  /** Why a URL cannot be saved, judged by a lookup of its own. A name that does not resolve yet passes. */
  check(url: string): Promise<Objection | undefined>;
  /** Closes every connection. Attempts that this cuts short end as `internal_error`, or with no outcome. */
  close(): void;
}

export interface SenderSettings {
  policy: DestinationPolicy;
  /** With none, the system's are used. */
  dnsServers: string[];
  /** How many idle connections to keep. */
  mostIdle: number;
  proxy?: ProxySettings;
}

/** Does the work in the thread that calls it. */
export class DirectSender implements Sender {
  readonly #policy: DestinationPolicy;
  readonly #clock: Clock;
  readonly #dns: Dns;
  readonly #pool: Pool;
  readonly #lookups = new Stagger(LOOKUPS);
  readonly #tokenRequests = new Stagger(TOKEN_REQUESTS);
  readonly #proxy: OutboundProxy | undefined;
  readonly #tokens: Tokens;
  readonly #routes = new LRUCache<string, Route | Objection>({ max: CACHE_SIZE });
  readonly #resolved = new LRUCache<string, { resolution: Resolution; expires: number }>({ max: CACHE_SIZE });
  /** By endpoint, the attempts that have not ended. */
  readonly #underWay = new Map<string, Set<Exchange>>();
  readonly #resolving = new Map<string, Promise<Resolution>>();

  constructor({ policy, dnsServers, mostIdle, proxy }: SenderSettings, clock: Clock) {
    this.#policy = policy;
    this.#clock = clock;
    this.#dns = new Dns(dnsServers, clock);
    this.#pool = new Pool(clock, mostIdle);
    this.#proxy = proxy && new OutboundProxy(proxy, clock);
    this.#tokens = new Tokens((tokenPost) => this.#askForToken(tokenPost), clock);
  }

  async send(request: WebhookRequest, onWait?: WaitListener): Promise<Outcome | undefined> {
    const route = this.#routeTo(request.url, request.tls);
    if ("error" in route) return unsent(route);
    let signed: Post;
    try {
      signed = webhookPost(request, route);
    } catch (error) {
      if (error instanceof KnownFailure) return unsent(error.failure);
      const { code, name } = error as NodeJS.ErrnoException;
      return internalError(`Relay could not build the request (${code ?? name}).`);
    }

    const begunAt = performance.now();
    const outcome = await this.#attempt(request, route, signed, onWait);
    const isInDoubt =
      outcome && !outcome.proxy_fault && ANYONES_FAULT.has(outcome.error) && !this.#pool.isClosed;
    const fault = isInDoubt && (await this.#proxy?.faultSince(begunAt));
    return fault ? unsent(fault) : outcome;
  }

  whenCaughtUp(callback: () => void): void {
    setImmediate(callback);
  }

  withdraw(endpointId?: string): void {
    const groups =
      endpointId === undefined ? this.#underWay.values() : [this.#underWay.get(endpointId) ?? []];
    for (const siblings of groups) for (const exchange of siblings) exchange.withdraw();
  }

  async check(url: string): Promise<Objection | undefined> {
    const destination = checkTyping(url) ?? checkUrl(url, this.#policy);
    if ("error" in destination) return destination;
    if (destination.literal || this.#proxy?.resolves) return undefined;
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

  #attempt(
    request: WebhookRequest,
    route: Route,
    signed: Post,
    onWait?: WaitListener,
  ): Promise<Outcome | undefined> {
    const { account, endpointId, heeds429, timeoutMs, auth, tls } = request;
    return new Promise((resolve) => {
      let token: string | undefined;
      const siblings = getOrAdd(this.#underWay, endpointId, () => new Set());
      const onEnd = (outcome?: Outcome) => {
        siblings.delete(exchange);
        if (siblings.size === 0) this.#underWay.delete(endpointId);
        resolve(outcome && withoutEcho(outcome, request, token));
        if (token && outcome?.response_status_code === 401) this.#tokens.drop(endpointId, token);
        if (heeds429 && outcome?.response_status_code === 429) this.withdraw(endpointId);
      };
      const bytes = () => signed(token);
      const options = { account, route, tls, proxy: this.#proxy, bytes, timeoutMs, onWait, onEnd };
      const exchange = new Exchange(options, this.#pool, this.#clock);
      siblings.add(exchange);

      if (auth?.type !== "oauth2") return this.#start(exchange, route, account);
      this.#withToken(exchange, request, auth, (got) => {
        token = got;
        this.#start(exchange, route, account);
      });
    });
  }

  /** `goOn` is not called if the attempt ends first. */
  #withToken(
    exchange: Exchange,
    request: WebhookRequest,
    client: OAuthClient,
    goOn: (token: string) => void,
  ): void {
    const use = (token: string | ComingToken) =>
      typeof token === "string" ? goOn(token) : exchange.waitForToken(token, goOn);
    const fetch = () => {
      this.#tokenRequests.count();
      return this.#tokens.fetch(request, client);
    };
    // By its turn, another of the endpoint's attempts may have asked.
    const inTurn = () => use(this.#tokens.known(request, client) ?? fetch());
    const known = this.#tokens.known(request, client);
    if (known || !this.#tokenRequests.isFull) use(known ?? fetch());
    else exchange.waitInQueue(this.#tokenRequests.inTurn(request.account, inTurn));
  }

  #askForToken({ url, account, tls, timeoutMs, headers, body, onQueue }: TokenPost): Promise<TokenAnswer> {
    const route = this.#routeTo(url, tls);
    if ("error" in route) return Promise.resolve({ outcome: unsent(route), fields: {} });
    return new Promise((resolve) => {
      const options: ExchangeOptions = {
        account,
        route,
        tls,
        proxy: this.#proxy,
        bytes: post(route, headers, body),
        bodyBytes: TOKEN_ANSWER_BYTES,
        timeoutMs,
        onWait: undefined,
        onQueue,
        onEnd: (outcome = unsent(STOPPED), response) =>
          resolve({ outcome, fields: fieldsIn(response?.bytes) }),
      };
      this.#start(new Exchange(options, this.#pool, this.#clock), route, account);
    });
  }

  /** With an endpoint's own `tls` the origin gets a name of its own, and so the pool lends its connections to no other. */
  #routeTo(url: string, tls: Tls | undefined): Route | Objection {
    const key = tls ? `${tls.id} ${url}` : url;
    const known = this.#routes.get(key);
    if (known) return known;
    const route = checkUrl(url, this.#policy);
    if (tls && "origin" in route) route.origin += ` ${tls.id}`;
    this.#routes.set(key, route);
    return route;
  }

  #start(exchange: Exchange, route: Route, account: string): void {
    const start = () => exchange.sendTo(this.#known(route) ?? this.#resolve(route.hostname));
    if (this.#lookups.isFull && !this.#known(route))
      exchange.waitInQueue(this.#lookups.inTurn(account, start));
    else start();
  }

  /** Undefined if it takes a new lookup. */
  #known({ hostname, literal }: Route): Resolution | Promise<Resolution> | undefined {
    if (this.#pool.isClosed) return STOPPED;
    if (literal || this.#proxy?.resolves) return [hostname];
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

/** The outcome of an attempt in which the receiver had no part. */
function unsent({ detail, ...failure }: Failure): Outcome {
  return { ...internalError(detail), ...failure };
}
