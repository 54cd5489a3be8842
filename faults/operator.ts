import { setTimeout as sleep } from "node:timers/promises";
import { SECOND } from "../src/rules/duration.ts";
import { type Action, type CancelAction, OPENING, type PauseAction } from "./actions.ts";
import { Admin } from "./admin.ts";
import { type Cluster, topicOf } from "./cluster.ts";
import type { Cancel, Pause } from "./evidence.ts";
import type { Load } from "./load.ts";
import { ALLOWANCE_MS } from "./pauses.ts";

interface Delivery {
  id: string;
  event_id: string;
}

interface Page {
  data: Delivery[];
  next_cursor: string | null;
}

interface OnTheWire {
  on_the_wire: boolean;
}

/** Pauses, resumes and cancels through the API while the faults run, and notes what it was told. */
export class Operator {
  readonly pauses: Pause[] = [];
  readonly cancels: Cancel[] = [];
  readonly #cluster: Cluster;
  readonly #load: Load;
  readonly #admin: Admin;
  /** The paths of what is paused, and the ids of the deliveries that were chosen for a cancel. */
  readonly #taken = new Set<string>();
  readonly #running: Promise<void>[] = [];

  constructor(cluster: Cluster, load: Load) {
    this.#cluster = cluster;
    this.#load = load;
    this.#admin = new Admin(cluster);
  }

  /** Publishes the first events under pauses that every node has had time to hear of. Some last into the faults. */
  async open(): Promise<void> {
    const resumes = await Promise.all(OPENING.pauses.map((action) => this.#pause(action)));
    await sleep(ALLOWANCE_MS);
    await this.#load.release(Math.min(1, OPENING.events / this.#load.events), 0);
    await this.#load.finished();
    await Promise.all([sleep(SECOND), ...OPENING.cancels.map((action) => this.#cancel(action))]);
    this.#running.push(...resumes.map((resume) => resume()));
  }

  /** Resolves once every cancel has been answered, and nothing is paused. */
  async run(actions: Action[]): Promise<void> {
    for (const action of actions) {
      while (this.#load.share < action.share) await sleep(10);
      this.#running.push(
        "scope" in action ? this.#pause(action).then((resume) => resume()) : this.#cancel(action),
      );
    }
    await Promise.all(this.#running);
  }

  /** Gives a function that waits the pause out and ends it. What is paused already is left to the earlier action. */
  async #pause(action: PauseAction): Promise<() => Promise<void>> {
    const { method, path, endpoints } = this.#subjectOf(action);
    if (this.#taken.has(path)) return async () => {};
    this.#taken.add(path);
    await this.#admin.callPatiently({ method, path, body: { paused: true } });
    const from = Date.now();
    return async () => {
      await sleep(action.holdMs);
      this.pauses.push({ scope: action.scope, endpoints, from, to: Date.now() });
      await this.#admin.callPatiently({ method, path, body: { paused: false } });
      this.#taken.delete(path);
    };
  }

  #subjectOf({ scope, endpoint }: PauseAction) {
    const ids = this.#cluster.endpointIds;
    const { account } = topicOf(endpoint);
    switch (scope) {
      case "endpoint":
        return {
          method: "PATCH",
          path: `/public/v1/webhook_endpoints/${ids[endpoint]}`,
          endpoints: [endpoint],
        };
      case "account": {
        const endpoints = [...ids.keys()].filter((each) => topicOf(each).account === account);
        return { method: "PUT", path: `/admin/v1/accounts/${account}`, endpoints };
      }
      case "service":
        return { method: "PUT", path: "/admin/v1/service", endpoints: [...ids.keys()] };
    }
  }

  async #cancel(action: CancelAction): Promise<void> {
    const delivery = await this.#choose(action);
    if (!delivery || this.#taken.has(delivery.id)) return;
    this.#taken.add(delivery.id);
    const { route } = action;
    const askedAt = Date.now();
    const cancelled = await (route === "delivery"
      ? this.#cancelDelivery(delivery)
      : this.#cancelEvent(delivery));
    const answeredAt = Date.now();
    const path = `/public/v1/events/${delivery.event_id}`;
    const event = (await this.#admin.call<{ data: number }>({ method: "GET", path })).body.data;
    const answer = cancelled ? (cancelled.on_the_wire ? "on the wire" : "not on the wire") : "too late";
    this.cancels.push({ route, event, askedAt, answeredAt, answer });
  }

  /** Undefined if the endpoint has nothing pending. */
  async #choose({ endpoint, which }: CancelAction): Promise<Delivery | undefined> {
    const limit = which === "newest" ? 1 : 250;
    const pending = `/public/v1/deliveries?status=pending&endpoint_id=${this.#cluster.endpointIds[endpoint]}&limit=${limit}`;
    let chosen: Delivery | undefined;
    for (let path = pending; ; ) {
      const { body } = await this.#admin.call<Page>({ method: "GET", path });
      chosen = body.data.at(-1) ?? chosen;
      if (which === "newest" || !body.next_cursor) return chosen;
      path = `${pending}&cursor=${body.next_cursor}`;
    }
  }

  async #cancelDelivery({ id }: Delivery): Promise<OnTheWire | undefined> {
    const path = `/public/v1/deliveries/${id}/cancel`;
    const { status, body } = await this.#admin.call<OnTheWire>({ method: "POST", path, accepts: 409 });
    return status === 200 ? body : undefined;
  }

  async #cancelEvent({ event_id }: Delivery): Promise<OnTheWire | undefined> {
    const { body } = await this.#admin.call<{ cancelled: OnTheWire[] }>({
      method: "POST",
      path: `/admin/v1/events/${event_id}/cancel`,
      headers: { "idempotency-key": event_id },
    });
    return body.cancelled[0];
  }
}
