import { describe, expect, test, vi } from "vitest";
import { COLD } from "../../src/dispatch/ramp.ts";
import { DAY, SECOND } from "../../src/rules/duration.ts";
import { times } from "../api/helpers.ts";
import { databases, startRelay } from "../support/relay.ts";
import {
  addEndpoint,
  allDeliveries,
  edit,
  eventIdOf,
  lanesAreReleased,
  letOthersGo,
  pendingFallsTo,
  publishMany,
  putProfile,
  setUp,
} from "./harness.ts";

describe.each(databases)("on %s", (database) => {
  // The clock stands still, so a delivery that waited for a timeout or a poll would never arrive.
  test("2,000 deliveries that hang do not delay another endpoint on the same host", async () => {
    const { relay, receiver } = await setUp(database, [({ path }) => (path === "/healthy" ? 200 : "hang")], {
      event_types: ["invoice.*"],
    });
    await relay.createEndpoint({ url: `${receiver.url}/healthy`, event_types: ["user.created"] });
    await publishMany(relay, 2000);
    await receiver.received(50);

    const event = await relay.publish({ type: "user.created" });
    await relay.waitForDelivery({ event_id: event.id, status: "succeeded" });
    expect(receiver.requests).toHaveLength(51);
  });

  test("max_concurrency caps the attempts in flight, an edit applies at once, and waiting uses no attempt", async () => {
    const { relay, receiver, endpoint } = await setUp(database, ["hang"], { max_concurrency: 3 });
    await publishMany(relay, 40);
    await receiver.received(3);
    await letOthersGo(relay);
    expect(receiver.requests).toHaveLength(3);

    await edit(relay, endpoint, { max_concurrency: 7 });
    await receiver.received(7);
    receiver.answer(200);
    receiver.release();
    await pendingFallsTo(relay, 0);
    expect(receiver.peakConcurrency).toBe(7);
    expect(await relay.deliveries({ endpoint_id: endpoint.id })).toMatchObject(
      Array(40).fill({ status: "succeeded", attempts: 1 }),
    );
  });

  test("an endpoint gets fewer attempts while it times out, and all of them back once it answers", async () => {
    const { relay, receiver } = await setUp(database, ["hang"], { max_concurrency: 8 });
    await publishMany(relay, 100);
    await receiver.received(8);
    relay.clock.advance(15 * SECOND);
    await receiver.received(9);
    await letOthersGo(relay);
    expect(receiver.requests).toHaveLength(9);

    receiver.answer(...Array(20).fill(200), "hang");
    receiver.release();
    await receiver.received(9 + 20 + 8);
    await letOthersGo(relay);
    expect(receiver.requests).toHaveLength(9 + 20 + 8);
  });

  test("an endpoint that times out still gets fewer attempts after a pause between its retries", async () => {
    const relay = await startRelay({ database });
    await putProfile(relay, "daily", { timeout: "10s", schedule: ["1d"] });
    const { receiver } = await addEndpoint(relay, ["hang"], { max_concurrency: 8, profile: "daily" });
    await publishMany(relay, 8);
    await receiver.received(8);
    relay.clock.advance(10 * SECOND);
    await expect.poll(() => relay.deliveries()).toMatchObject(Array(8).fill({ error: "timeout" }));
    await lanesAreReleased(relay);

    relay.clock.advance(2 * DAY);
    await receiver.received(8 + 4);
    await letOthersGo(relay);
    expect(receiver.requests).toHaveLength(8 + 4);
  });

  test("a backlog far larger than a lane's window arrives exactly once, beside new events", async () => {
    const { relay, receiver } = await setUp(database, ["hang"]);
    const ids = await publishMany(relay, 2000);
    await receiver.received(50);
    receiver.answer(200);
    receiver.release();
    for (let round = 0; round < 50; round++) ids.push(...(await publishMany(relay, 4)));
    await pendingFallsTo(relay, 0);

    expect(receiver.requests.map(eventIdOf).sort()).toEqual(ids.sort());
    expect(receiver.peakConcurrency).toBe(50);
  });

  test("edits during a flow of failures and retries lose and repeat nothing", async () => {
    const relay = await startRelay({ database });
    await putProfile(relay, "eager", { schedule: ["0s"] });
    const failed = new Set<string>();
    const { receiver, endpoint } = await addEndpoint(relay, [], { profile: "eager", max_concurrency: 5 });
    receiver.answer((request) => {
      const isRetry = failed.has(eventIdOf(request));
      failed.add(eventIdOf(request));
      return isRetry ? 200 : 500;
    });
    for (let round = 0; round < 30; round++) {
      await Promise.all([publishMany(relay, 10), edit(relay, endpoint, { description: `Round ${round}` })]);
    }
    await pendingFallsTo(relay, 0);

    expect(await allDeliveries(relay)).toMatchObject(Array(300).fill({ status: "succeeded", attempts: 2 }));
    expect(receiver.requests).toHaveLength(600);
  });
});

test("an account's idle endpoints are taken up a few at a time, and another account's at once", async ({
  onTestFinished,
}) => {
  const { relay, receiver } = await setUp("sqlite");
  await Promise.all(times(COLD.burst + 19, () => relay.createEndpoint({ url: receiver.url })));
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  onTestFinished(() => void vi.useRealTimers());
  await relay.publish();
  await receiver.received(COLD.burst);
  await letOthersGo(relay);
  expect(receiver.requests).toHaveLength(COLD.burst);
  vi.advanceTimersByTime((20 * SECOND) / COLD.perSecond);
  await receiver.received(COLD.burst + 20);
});
