// Wires nodes, storage, receivers and the checks together.

import type { Target } from "../../src/engine/read-lanes.ts";
import { HEALTHY } from "../../src/rules/health.ts";
import { ALL_MODULES } from "../../src/rules/modules.ts";
import type { Profile } from "../../src/rules/profiles.ts";
import type { WebhookRequest } from "../../src/sending/request.ts";
import type { Wakeup } from "../../src/store/db.ts";
import { relay } from "../rules/fixtures.ts";
import { Checks, describe } from "./checks.ts";
import { Connection, type Network } from "./connection.ts";
import { keyring, Node } from "./node.ts";
import type { Random } from "./random.ts";
import { PROMPT, respond, type Temper } from "./receivers.ts";
import { type Event, type Limits, Store } from "./store.ts";
import { type LaneTrouble, Troubles } from "./troubles.ts";

/**
 * One retry is soon enough for a lane to be kept, and the other late enough for it to be released. The timeout
 * is shorter than the margin of a lease, so a node that is cut off has no request open when its successor starts.
 */
const PROFILE: Profile = { ...relay, timeout: "2s", schedule: ["1s", "5s"], disable_on_410: true };

const CREDENTIALS = keyring.seal({ secret: "whsec_simulated", retiring: [] });

export class Cluster implements Network {
  readonly random: Random;
  readonly store = new Store();
  readonly checks = new Checks(this.store);
  readonly nodes: Node[] = [];
  readonly laneTroubles = new Map<string, Troubles<LaneTrouble>>();
  readonly tempers = new Map<string, Temper>();
  /** Everything that has happened, for a person to read. */
  readonly history: string[] = [];
  readonly #wakeupLoss: number;
  #events = 0;

  constructor(random: Random, wakeupLoss: number) {
    this.random = random;
    this.#wakeupLoss = wakeupLoss;
  }

  get running(): Node[] {
    return this.nodes.filter((node) => node.state === "running");
  }

  note(text: string): void {
    this.history.push(`${performance.now()} ms: ${text}`);
  }

  addEndpoint(id: string, account: string, limits: Limits): void {
    const target: Target = {
      ...HEALTHY,
      ...limits,
      id,
      account,
      // The fake sender takes the URL for the endpoint's id.
      url: id,
      version: 1,
      epoch: 0,
      turn: 0,
      credentials: CREDENTIALS,
      signing: "hmac",
      profile: PROFILE,
      api_access: true,
      paused: false,
      modules: ALL_MODULES,
      lost_module: null,
    };
    this.store.createEndpoint(target);
    this.laneTroubles.set(id, new Troubles());
    this.note(`${id} of ${account} has ${JSON.stringify(limits)}`);
  }

  addNode(): void {
    const connection = new Connection(this, (name, deliveries) => this.checks.called(node, name, deliveries));
    const node: Node = new Node(`node ${this.nodes.length + 1}`, connection, (request) =>
      this.#send(node, request),
    );
    this.nodes.push(node);
    this.note(`${node.name} starts`);
    void node.start();
  }

  publish(node: Node, endpoints: string[]): void {
    const events = endpoints.map(
      (endpoint_id): Event => ({
        id: `evt_${String(++this.#events).padStart(4, "0")}`,
        account: this.store.lane(endpoint_id).target.account,
        endpoint_id,
        type: "invoice.paid",
        module: "invoice",
        data: "{}",
        idempotency_key: null,
        created_at: Date.now(),
      }),
    );
    void node.publish(events);
  }

  broadcast(wakeups: Wakeup[], from?: Connection): void {
    for (const { connection } of this.nodes) {
      if (connection !== from && !this.random.chance(this.#wakeupLoss)) void connection.hear(wakeups);
    }
  }

  async #send(node: Node, { url, webhook, timeoutMs }: WebhookRequest) {
    const send = this.checks.sent(node, url, webhook.deliveryId);
    this.note(describe(send));
    send.outcome = await respond(this.random, this.tempers.get(url) ?? PROMPT, timeoutMs);
    this.note(`${url} answered ${send.id} with ${send.outcome.error ?? send.outcome.response_status_code}`);
    return send.outcome;
  }
}
