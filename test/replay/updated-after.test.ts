import { expect, test } from "vitest";
import { HOUR, MINUTE, SECOND } from "../../src/rules/duration.ts";
import { addEndpoint, firstAttempt, iso, nextAttempt, putProfile } from "../delivery/harness.ts";
import { databases, startRelay } from "../support/relay.ts";
import { clientOf } from "./harness.ts";

test.for(databases)(
  "on %s, updated_after finds deliveries that changed long after creation",
  async (database) => {
    const relay = await startRelay({ database });
    const client = clientOf(relay);
    await putProfile(relay, "hourly", { schedule: ["1h", "9h"], jitter: [0, 0] });
    const { receiver } = await addEndpoint(relay, [], { profile: "hourly" });
    const attempt = (status: number) => {
      receiver.answer(status);
      relay.clock.advance(SECOND);
      return firstAttempt(relay);
    };

    // Old ones, of which some end late, some are tried late and stay pending, and some never change again.
    const old = [];
    for (const status of [500, 200, 500, 500, 200, 500]) old.push(await attempt(status));
    relay.clock.advance(HOUR - MINUTE);
    await attempt(200);
    const mark = relay.clock.now();
    for (const [index, delivery] of old.filter(({ status }) => status === "pending").entries()) {
      receiver.answer(index % 2 ? 200 : 500);
      await nextAttempt(relay, delivery);
    }
    for (const status of [200, 500, 200]) await attempt(status);

    const all = await client.deliveries.list().all();
    const changedAfter = (time: number) => all.filter(({ updated_at }) => Date.parse(updated_at) > time);
    const changed = changedAfter(mark);
    expect(changed).toHaveLength(7);
    const updated_after = iso(mark);
    for (const limit of [1, 2, 3, 4, 7])
      expect(await client.deliveries.list({ updated_after, limit }).all(), `by ${limit}`).toEqual(changed);
    expect(await client.deliveries.list({ updated_after, limit: 7 })).toMatchObject({ next_cursor: null });
    expect(await client.deliveries.list({ updated_after, status: "pending", limit: 1 }).all()).toEqual(
      changed.filter(({ status }) => status === "pending"),
    );
    for (const { updated_at } of all) {
      const later = await client.deliveries.list({ updated_after: updated_at, limit: 2 }).all();
      expect(later).toEqual(changedAfter(Date.parse(updated_at)));
      expect(await client.deliveries.list({ updated_after, updated_before: updated_at }).all()).toEqual(
        changed.filter((delivery) => delivery.updated_at < updated_at),
      );
    }
    expect(await client.forAccount("other").deliveries.list({ updated_after }).all()).toEqual([]);
  },
);
