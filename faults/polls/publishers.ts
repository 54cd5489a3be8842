import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { ACCOUNT, Api, type Published } from "../../test/support/api.ts";
import type { Cluster } from "../cluster.ts";
import { GIVE_UP_MS } from "../load.ts";
import { seeded } from "../schedule.ts";

const TYPE = "invoice.paid";
const MOST_AT_ONCE = 48;
const CONNECTIONS = 16;
/** How long an application's transaction stays open after it has published, at most. */
const OPEN_MS = 300;

/** Publishes numbered events, over HTTP to any node and by `relay.publish()` in transactions that stay open. */
export class Publishers {
  /** Each event's number, by its id. */
  readonly committed = new Map<string, number>();
  /** These come on top of the events that were asked for. */
  readonly rolledBack = new Set<string>();
  readonly counts = { overHttp: 0, bySql: 0, overtaken: 0, refused: 0 };
  readonly #cluster: Cluster;
  readonly #random: () => number;
  readonly #application: pg.Pool;
  readonly #underWay = new Set<Promise<void>>();
  #next = 0;
  /** Transactions are numbered as they publish. */
  #transactions = 0;
  #latestCommitted = 0;

  constructor(cluster: Cluster, seed: number) {
    this.#cluster = cluster;
    this.#random = seeded(`publishers ${seed}`);
    this.#application = new pg.Pool({ connectionString: cluster.storage.link(0).url, max: CONNECTIONS });
  }

  /** Starts publishes until `end` events are out: evenly over `ms`, or as fast as they are taken if that is slower. */
  async release(end: number, ms: number): Promise<void> {
    const random = this.#random;
    const [first, began] = [this.#next, Date.now()];
    while (this.#next < end) {
      const size = random() < 0.9 ? 1 : Math.ceil(random() * 50);
      const numbers = Array.from({ length: Math.min(size, end - this.#next) }, () => this.#next++);
      const early = began + (ms * (this.#next - first)) / (end - first) - Date.now();
      if (early > 0) await sleep(early);
      while (this.#underWay.size >= MOST_AT_ONCE) await Promise.race(this.#underWay);

      if (random() < 0.6) this.#track(this.#post(numbers, Math.floor(random() * this.#cluster.nodes.length)));
      else this.#track(this.#transact(numbers, random() * OPEN_MS, "commit"));
      if (random() < 0.05) this.#track(this.#transact(numbers, random() * OPEN_MS, "rollback"));
    }
  }

  async finish(): Promise<void> {
    await Promise.all(this.#underWay);
    await this.#application.end();
  }

  #track(publish: Promise<void>): void {
    const tracked = publish.finally(() => this.#underWay.delete(tracked));
    this.#underWay.add(tracked);
  }

  async #post(numbers: number[], node: number): Promise<void> {
    const events = numbers.map((data) => ({
      account: ACCOUNT,
      type: TYPE,
      data,
      idempotency_key: `${data}`,
    }));
    const [path, body] = events.length > 1 ? ["/batch", { events }] : ["", events[0]];
    const api = new Api(this.#cluster.node(node).url);
    for (const deadline = Date.now() + GIVE_UP_MS; ; await sleep(100)) {
      const answer = await api.request<Published & { data?: Published[] }>(
        "POST",
        `/admin/v1/events${path}`,
        {
          body,
        },
      );
      if (answer.status === 202) {
        const ids = (answer.body.data ?? [answer.body]).map(({ id }) => id);
        for (const [index, number] of numbers.entries()) this.committed.set(`${ids[index]}`, number);
        this.counts.overHttp += numbers.length;
        return;
      }
      if (answer.status !== 503 || Date.now() > deadline)
        throw new Error(`A publish got ${answer.status} ${answer.text}`);
      this.counts.refused++;
    }
  }

  async #transact(numbers: number[], openMs: number, ending: "commit" | "rollback"): Promise<void> {
    const client = await this.#application.connect();
    await client.query("begin");
    const { rows } = await client.query<{ id: string; number: number }>(
      "select relay.publish($1, $2, number::text) as id, number from unnest($3::integer[]) as number",
      [ACCOUNT, TYPE, numbers],
    );
    const transaction = ++this.#transactions;
    await sleep(openMs);
    await client.query(ending);
    client.release();

    if (ending === "rollback") {
      for (const { id } of rows) this.rolledBack.add(id);
      return;
    }
    for (const { id, number } of rows) this.committed.set(id, number);
    this.counts.bySql += rows.length;
    if (transaction < this.#latestCommitted) this.counts.overtaken++;
    else this.#latestCommitted = transaction;
  }
}
