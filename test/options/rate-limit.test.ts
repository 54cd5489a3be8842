import { describe, expect, test } from "vitest";
import { MINUTE } from "../../src/rules/duration.ts";
import {
  allDeliveries,
  edit,
  letOthersGo,
  pendingFallsTo,
  publishMany,
  putProfile,
} from "../delivery/harness.ts";
import { TestClock } from "../support/clock.ts";
import { type Receiver, startReceiver } from "../support/receiver.ts";
import { databases, startRelay, type TestRelay } from "../support/relay.ts";
import { createStorage } from "../support/storage.ts";

/** Lets `count` more requests through at ten a second, pausing just before each for one that comes early. */
async function tick(relay: TestRelay, receiver: Receiver, count: number): Promise<void> {
  const before = receiver.requests.length;
  for (let sent = 1; sent <= count; sent++) {
    relay.clock.advance(99);
    await relay.deliveries({ limit: "1" });
    relay.clock.advance(1);
    await receiver.received(before + sent);
  }
}

async function gapsBetweenAttempts(relay: TestRelay): Promise<number[]> {
  const rows = await relay.query<{ at: number }>("select started_at as at from attempts order by 1");
  return rows.slice(1).map(({ at }, index) => at - (rows[index]?.at ?? 0));
}

describe.each(databases)("rate_limit on %s", (database) => {
  test("spaces attempts evenly across all nodes, and waiting uses none", async () => {
    const [storage, clock] = [await createStorage(database), new TestClock()];
    const start = () => startRelay({ storage, clock });
    const relay = await start();
    const nodes = database === "postgres" ? [relay, await start(), await start()] : [relay];
    const receiver = await startReceiver();
    await relay.createEndpoint({ url: receiver.url, rate_limit: 10 });
    await Promise.all(nodes.map((node) => publishMany(node, 36 / nodes.length)));

    await receiver.received();
    await tick(relay, receiver, 35);
    await pendingFallsTo(relay, 0);
    expect(await gapsBetweenAttempts(relay)).toEqual(Array(35).fill(100));
    expect((await allDeliveries(relay)).map(({ attempts }) => attempts)).toEqual(Array(36).fill(1));
  });

  test("counts retries, and does not wait for answers", async () => {
    const relay = await startRelay({ database });
    await putProfile(relay, "eager", { extends: "standard", schedule: ["10ms"], timeout: "60s" });
    const receiver = await startReceiver(500, "hang");
    await relay.createEndpoint({ url: receiver.url, rate_limit: 10, profile: "eager" });
    const [first] = await publishMany(relay, 3);
    await relay.waitForDelivery({ event_id: first, attempts: 1 });
    await tick(relay, receiver, 3);
    receiver.release();
    await pendingFallsTo(relay, 0);
    expect([await gapsBetweenAttempts(relay), receiver.peakConcurrency]).toEqual([[100, 100, 100], 3]);
  });

  test("saves up no burst, delays no other endpoint, and can be lifted", async () => {
    const relay = await startRelay({ database });
    const receiver = await startReceiver();
    const endpoint = await relay.createEndpoint({ url: receiver.url, rate_limit: 10 });
    await publishMany(relay, 30);
    await receiver.received();
    relay.clock.advance(MINUTE);
    await receiver.received(2);
    await letOthersGo(relay);
    expect(receiver.requests).toHaveLength(2);

    await edit(relay, endpoint, { rate_limit: null });
    await pendingFallsTo(relay, 0);
    expect(receiver.requests).toHaveLength(30);
  });
});
