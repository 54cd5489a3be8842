import type { RecordWithTtl } from "node:dns";
import { Resolver } from "node:dns/promises";
import { closeSync, openSync } from "node:fs";
import { devNull } from "node:os";
import { SECOND } from "../rules/duration.ts";
import type { Clock } from "../runtime/clock.ts";
import { readHostsFile } from "./hosts-file.ts";

/** Long enough to spare nearly every lookup under load, short enough that a moved receiver is soon found. */
const LONGEST_TTL = 5 * SECOND;

/** Asks again after about a second, and gives up after about 8 s: within both built-in timeouts. */
const RETRIES = { timeout: SECOND, tries: 3 };

/** Some servers never answer AAAA queries. With IPv4 addresses in hand, little is lost by going on. */
const WAIT_FOR_IPV6 = 200;

/** Many machines cannot reach an IPv6 address at all, so this is long enough for a lost query to be asked again. */
const WAIT_FOR_IPV4 = 4 * SECOND;

/** The server says that there is no such record, as opposed to failing or staying silent. */
const DENIALS = new Set(["ENODATA", "ENOTFOUND"]);

export interface Answer {
  /** Never empty. */
  addresses: string[];
  ttlMs: number;
}

/** Looks names up with c-ares. `dns.lookup` runs two at a time, so two silent names would stall all others. */
export class Dns {
  readonly #servers: string[];
  readonly #clock: Clock;
  readonly #active = new Set<Resolver>();
  #hosts = { names: new Map<string, string[]>(), expires: -Infinity };

  constructor(servers: string[], clock: Clock) {
    this.#servers = servers;
    this.#clock = clock;
  }

  async lookUp(name: string): Promise<Answer> {
    const local = this.#localAddresses(name);
    if (local) return { addresses: local, ttlMs: LONGEST_TTL };
    return this.#query(name);
  }

  close(): void {
    for (const resolver of this.#active) resolver.cancel();
  }

  #localAddresses(name: string): string[] | undefined {
    const now = this.#clock.elapsed();
    if (now >= this.#hosts.expires) this.#hosts = { names: readHostsFile(), expires: now + LONGEST_TTL };
    const isLocalhost = name === "localhost" || name.endsWith(".localhost");
    return this.#hosts.names.get(name) ?? (isLocalhost ? ["127.0.0.1", "::1"] : undefined);
  }

  async #query(name: string): Promise<Answer> {
    // c-ares blames the server when it cannot open a socket. If we are out of descriptors, this throws EMFILE.
    closeSync(openSync(devNull, "r"));
    // One resolver a lookup: it can be cancelled alone, and c-ares's own cache never outlives ours.
    const resolver = new Resolver(RETRIES);
    if (this.#servers.length > 0) resolver.setServers(this.#servers);
    this.#active.add(resolver);

    let stopWaiting: (() => void) | undefined;
    const thenWait = (ms: number) => (records: RecordWithTtl[]) => {
      if (records.length > 0) stopWaiting ??= this.#clock.after(ms, () => resolver.cancel());
      return records;
    };
    const results = await Promise.allSettled([
      resolver.resolve4(name, { ttl: true }).then(thenWait(WAIT_FOR_IPV6)),
      resolver.resolve6(name, { ttl: true }).then(thenWait(WAIT_FOR_IPV4)),
    ]);
    stopWaiting?.();
    this.#active.delete(resolver);

    const records = results.flatMap((result) => (result.status === "fulfilled" ? result.value : []));
    const [ipv4] = results;
    if (records.length > 0) {
      // Half an answer is not kept if it lacks the half that most machines need.
      const lacksIpv4 = ipv4.status === "rejected" && !DENIALS.has(ipv4.reason.code);
      const ttlMs = lacksIpv4 ? 0 : Math.min(LONGEST_TTL, ...records.map((record) => record.ttl * SECOND));
      return { addresses: records.map((record) => record.address), ttlMs };
    }
    throw ipv4.status === "rejected"
      ? ipv4.reason
      : Object.assign(new Error("No address"), { code: "ENODATA" });
  }
}
