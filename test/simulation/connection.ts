// What stands between one node and the store. Calls and answers each take a while, and so overtake one another.

import type { Engine } from "../../src/engine/engine.ts";
import type { Claimant, Handoff } from "../../src/engine/enqueue.ts";
import type { Report } from "../../src/engine/settle.ts";
import { Contention, storageUnavailable } from "../../src/rules/refusal.ts";
import { idsOf } from "../../src/runtime/collections.ts";
import type { News } from "../../src/store/backend.ts";
import type { Wakeup } from "../../src/store/db.ts";
import { endpointIds } from "../../src/store/queue/lanes.ts";
import type { Random } from "./random.ts";
import type { Event, Store } from "./store.ts";
import { sleep } from "./time.ts";
import { type LaneTrouble, type NodeTrouble, SLOWEST_MS, Troubles } from "./troubles.ts";

/** What all the connections share. */
export interface Network {
  random: Random;
  store: Store;
  laneTroubles: Map<string, Troubles<LaneTrouble>>;
  /** Sends wake-ups to every connection but the one that they came from. */
  broadcast(wakeups: Wakeup[], from?: Connection): void;
}

/** Is told of each call, with the deliveries that it names. */
type OnCall = (name: string, deliveries: string[]) => void;

/** On PostgreSQL each statement of a read sees what has been committed by the time that it starts. */
const BETWEEN_STATEMENTS_MS = 15;

const NEVER = () => new Promise<never>(() => {});

export class Connection {
  readonly troubles = new Troubles<NodeTrouble>();
  /** The id under which the node last joined. */
  nodeId = "";
  /** The reports that storage has refused alone, and with a plain error. The node may give those up. */
  readonly refused = new Set<string>();
  readonly #network: Network;
  readonly #onCall: OnCall;
  #listener = (_news: News) => {};
  #isClosed = false;

  constructor(network: Network, onCall: OnCall) {
    this.#network = network;
    this.#onCall = onCall;
  }

  /** The part of the engine that dispatching uses. */
  engine(): Engine {
    const { store } = this.#network;
    const used: Partial<Engine> = {
      hasOneWriter: false,
      listen: (listener) => {
        this.#listener = listener;
      },
      joinNodes: async (node, ms) => {
        await this.#call("joinNodes", () => store.joinNodes(node, ms));
        this.nodeId = node;
      },
      renewLease: (node, ms) => this.#call("renewLease", () => store.renewLease(node, ms)),
      markStopping: (node) => this.#call("markStopping", () => store.markStopping(node)),
      leaveNodes: (node) => this.#call("leaveNodes", () => store.leaveNodes(node)),
      reapNodes: () => this.#call("reapNodes", () => store.reapNodes()),
      freeOrphanedLanes: () => this.#call("freeOrphanedLanes", () => store.freeOrphanedLanes()),
      nodeLoads: (ms) => this.#call("nodeLoads", () => store.nodeLoads(ms)),
      lookOut: (node, since) => this.#call("lookOut", () => store.lookOut(node, since)),
      answerCancellations: (ids, underWay) =>
        this.#call("answerCancellations", () => store.answerCancellations(ids, underWay), ids),
      claimLanes: (node, horizon) => this.#call("claimLanes", () => store.claimLanes(node, horizon)),
      ownedLanes: (node) => this.#call("ownedLanes", () => store.ownedLanes(node)),
      releaseLanes: (node, idle, horizon) =>
        this.#call("releaseLanes", () => store.releaseLanes(node, idle, horizon)),
      passLanes: (node, ids, to) => this.#call("passLanes", () => store.passLanes(node, ids, to)),
      readLanes: (node, requests) =>
        this.#call("readLanes", async () => {
          if (this.#anyHas("poisoned readLanes", requests)) throw new Error("A lane is poisoned");
          const windows = store.readWindows(requests);
          await sleep(this.#network.random.between(1, BETWEEN_STATEMENTS_MS));
          return store.readLanes(node, requests, windows);
        }),
      readEvents: (ids) =>
        this.#call(
          "readEvents",
          () => {
            const events = store.readEvents(ids);
            if (this.#anyHas("poisoned readEvents", events)) throw new Error("An event is poisoned");
            return events;
          },
          ids,
        ),
      settle: (node, reports, now) => this.#settle("settle", node, reports, now),
      settleApart: (node, reports, now) => this.#settle("settleApart", node, reports, now),
    };
    return used as Engine;
  }

  publish(events: Event[], claimant: Claimant): Promise<{ handoffs: Handoff[] }> {
    return this.#call("publish", () => this.#network.store.publish(events, claimant), idsOf(events));
  }

  /** Wake-ups from another node. */
  async hear(wakeups: Wakeup[]): Promise<void> {
    await sleep(this.#delay());
    if (!this.#isClosed && !this.troubles.has("outage")) this.#listener({ wakeups });
  }

  /** The process has ended. What it had already sent may still commit, but nothing comes back. */
  close(): void {
    this.#isClosed = true;
  }

  #settle(name: string, node: string, reports: Report[], now: number) {
    return this.#call(
      name,
      () => {
        if (this.#anyHas("locked", reports)) throw new Contention(new Error("A lane is locked"));
        if (this.#anyHas("poisoned settle", reports)) {
          if (reports.length === 1) for (const { id } of reports) this.refused.add(id);
          throw new Error("A report is poisoned");
        }
        return this.#network.store.settle(node, reports, now);
      },
      idsOf(reports),
    );
  }

  async #call<T>(name: string, transaction: () => T | Promise<T>, deliveries: string[] = []): Promise<T> {
    if (this.#isClosed) return NEVER();
    this.#onCall(name, deliveries);
    await sleep(this.#delay());
    let wakeups: Wakeup[] = [];
    try {
      this.#failIfTroubled();
      const result = await transaction();
      wakeups = this.#network.store.wakeups.splice(0);
      if (wakeups.length > 0) this.#network.broadcast(wakeups, this);
      return result;
    } finally {
      await sleep(this.#delay());
      if (this.#isClosed) await NEVER();
      this.#failIfTroubled();
      // Like the real engine, it tells the node of its own writes before they return.
      if (wakeups.length > 0) this.#listener({ wakeups });
    }
  }

  #failIfTroubled(): void {
    const fails =
      this.troubles.has("outage") || (this.troubles.has("flaky") && this.#network.random.chance(0.2));
    if (fails) throw storageUnavailable(new Error("The connection broke"));
  }

  #anyHas(kind: LaneTrouble, rows: { endpoint_id: string }[]): boolean {
    return endpointIds(rows).some((id) => this.#network.laneTroubles.get(id)?.has(kind));
  }

  #delay(): number {
    const { random } = this.#network;
    if (this.troubles.has("slow") && random.chance(0.3)) return random.between(1, SLOWEST_MS);
    return random.between(1, random.chance(0.05) ? 200 : 3);
  }
}
