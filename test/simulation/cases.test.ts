// Set pieces, for delays and waste that break none of the promises that the seeded runs check.

import { expect, test, vi } from "vitest";
import { MINUTE, SECOND } from "../../src/rules/duration.ts";
import { Cluster } from "./cluster.ts";
import type { Node } from "./node.ts";
import { Random } from "./random.ts";
import { inSimulatedTime, pass, sleep } from "./time.ts";

vi.mock("node:timers/promises", async () => ({ setTimeout: (await import("./time.ts")).sleep }));

const ENDPOINT = "ep_plain";

function withOneNode(work: (cluster: Cluster, node: Node) => Promise<void>): Promise<void> {
  const random = new Random(1);
  // Every call is quick, and no wake-up is lost.
  random.chance = () => false;
  return inSimulatedTime(random, async () => {
    const cluster = new Cluster(random, 0);
    cluster.addEndpoint(ENDPOINT, "acme", { ordered: false, max_concurrency: 50, rate_limit: null });
    cluster.addNode();
    await pass(100);
    await work(cluster, cluster.nodes[0] as Node);
  });
}

const sendsOf = (cluster: Cluster, id: string) =>
  cluster.history.filter((line) => line.includes(`answered ${id}`)).length;

test("an event that another node takes from the outbox first is sent at once", () =>
  withOneNode(async (cluster, node) => {
    cluster.publish(node, [ENDPOINT]);
    await pass(100);
    node.connection.publish = async (events) => {
      cluster.store.publish(events, { node: "another", claim: false });
      cluster.broadcast(cluster.store.wakeups.splice(0));
      await sleep(50);
      return { handoffs: [] };
    };
    cluster.publish(node, [ENDPOINT]);
    await pass(100);
    expect(sendsOf(cluster, "evt_0002")).toBe(1);
  }));

test("a delivery whose outcome is always refused is sent ever more rarely, although others succeed", () =>
  withOneNode(async (cluster, node) => {
    const { store } = cluster;
    const settle = store.settle.bind(store);
    store.settle = (owner, reports, now) => {
      if (reports.some(({ id }) => id === "evt_0001")) throw new Error("This report is poisoned");
      return settle(owner, reports, now);
    };
    while (performance.now() < 2 * MINUTE) {
      cluster.publish(node, [ENDPOINT]);
      await pass(SECOND);
    }
    // After suspensions of 1, 2, 4, 8, 16 and 32 s.
    expect([sendsOf(cluster, "evt_0001"), sendsOf(cluster, "evt_0030")]).toEqual([7, 1]);
  }));
