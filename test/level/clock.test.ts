import { pino } from "pino";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { DAY, HOUR, SECOND } from "../../src/rules/duration.ts";
import { systemClock } from "../../src/runtime/clock.ts";
import { Duty } from "../../src/runtime/duty.ts";
import { pendingFallsTo, publishMany, setUp } from "../delivery/harness.ts";
import { count } from "../durability/rows.ts";
import { whileTimePasses } from "../notices/harness.ts";
import { databases } from "../support/relay.ts";

test("a duty, such as renewing the lease, keeps its interval when the clock is set back during a step", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const step = vi.fn(async () => void vi.setSystemTime(Date.now() - HOUR));
  const duty = new Duty(
    { name: "lease", everyMs: SECOND, step },
    { clock: systemClock, log: pino() },
  ).start();
  await vi.advanceTimersByTimeAsync(3 * SECOND);
  await duty.stop();
  expect(step).toHaveBeenCalledTimes(4);
});

describe.each(databases)("on %s", (database) => {
  test("a rate-limited endpoint keeps its pace when the clock is set back an hour", async () => {
    const { relay, receiver } = await setUp(database, [], { rate_limit: 1 });
    // More than a lane holds in memory, so that some are read from the queue with times in the future.
    await publishMany(relay, 270);
    await receiver.received(1);
    relay.clock.step(-HOUR);
    for (let seconds = 1; seconds < 270; seconds++) {
      relay.clock.advance(SECOND);
      expect(await receiver.received(seconds + 1)).toHaveLength(seconds + 1);
    }
  });

  test("a node whose clock is far ahead of the database's says so, and purges nothing until they agree", async () => {
    const { relay } = await setUp(database);
    await relay.publish();
    await pendingFallsTo(relay, 0);

    // The database has its own thread or process, whose clock this leaves alone.
    const realNow = Date.now;
    const date = vi.spyOn(Date, "now").mockImplementation(() => realNow() + 40 * DAY);
    onTestFinished(() => date.mockRestore());
    relay.clock.step(40 * DAY);
    await whileTimePasses(relay, "the complaint", () =>
      relay.logs.some(({ msg }) => msg.includes("purges nothing")),
    );
    for (let round = 0; round < 5; round++) {
      relay.clock.advance(10 * SECOND);
      const skew = /^relay_clock_skew_seconds (.*)/m.exec((await relay.request("GET", "/metrics")).text)?.[1];
      expect((Number(skew) * SECOND) / DAY).toBeCloseTo(40);
    }
    expect([await count(relay, "events"), await count(relay, "deliveries")]).toEqual([1, 1]);

    date.mockRestore();
    await whileTimePasses(relay, "the purge", async () => (await count(relay, "events")) === 0);
  });
});
