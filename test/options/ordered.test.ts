import { describe, expect, test } from "vitest";
import {
  addEndpoint,
  edit,
  eventIdOf,
  lanesAreReleased,
  letOthersGo,
  nextAttempt,
  pendingFallsTo,
  publishMany,
  putProfile,
  resend,
} from "../delivery/harness.ts";
import type { Step } from "../support/receiver.ts";
import { databases, startRelay } from "../support/relay.ts";

describe.each(databases)("an ordered endpoint on %s", (database) => {
  async function setUp(script: Step[], fields: Record<string, unknown> = { ordered: true }) {
    const relay = await startRelay({ database });
    await putProfile(relay, "thrice", { extends: "standard", schedule: ["1h", "1h"], timeout: "60s" });
    const { receiver, endpoint } = await addEndpoint(relay, script, { profile: "thrice", ...fields });
    return {
      relay,
      receiver,
      endpoint,
      arrivals: () => receiver.requests.map(eventIdOf),
      head: async () =>
        (await relay.request("GET", `/public/v1/stats?endpoint_id=${endpoint.id}`)).body.head_delivery_id,
    };
  }

  test("is held by its head, which stats name, until that finally fails", async () => {
    const { relay, receiver, arrivals, head } = await setUp([500, 500, 500, 200]);
    const [a, ...rest] = await publishMany(relay, 40);
    const first = await relay.waitForDelivery({ event_id: a, attempts: 1 });
    await lanesAreReleased(relay);
    rest.push((await relay.publish()).id);
    const second = await nextAttempt(relay, first);
    await letOthersGo(relay);
    expect([arrivals(), await head()]).toEqual([[a, a], first.id]);

    expect(await nextAttempt(relay, second)).toMatchObject({ status: "failed" });
    await pendingFallsTo(relay, 0);
    expect([arrivals(), await head()]).toEqual([[a, a, a, ...rest], null]);
    expect(receiver.peakConcurrency).toBe(1);
  });

  test("puts a resend at the back", async () => {
    const { relay, receiver, arrivals } = await setUp([200, "hang", 200]);
    const [a, b, c] = await publishMany(relay, 3);
    const delivered = await relay.waitForDelivery({ event_id: a, status: "succeeded" });
    await receiver.received(2);
    expect((await resend(relay, delivered)).status).toBe(202);
    const { id: d } = await relay.publish();
    receiver.release();
    await pendingFallsTo(relay, 0);
    expect(arrivals()).toEqual([a, b, c, a, d]);
  });

  test("lets its backlog go when switched off, and the head keeps its schedule", async () => {
    const { relay, endpoint, arrivals, head } = await setUp([500, 200]);
    const [a, ...rest] = await publishMany(relay, 40);
    const waiting = await relay.waitForDelivery({ event_id: a, attempts: 1 });
    await lanesAreReleased(relay);

    await edit(relay, endpoint, { ordered: false });
    rest.push((await relay.publish()).id);
    await pendingFallsTo(relay, 1);
    expect([arrivals().sort(), await head()]).toEqual([[a, ...rest], null]);
    expect(await nextAttempt(relay, waiting)).toMatchObject({ status: "succeeded" });
  });

  test("holds the backlog too when switched on", async () => {
    const { relay, receiver, endpoint, arrivals, head } = await setUp(["hang", 500, 200], {
      max_concurrency: 1,
    });
    const [a, b, ...rest] = await publishMany(relay, 40);
    await receiver.received();
    await edit(relay, endpoint, { ordered: true, max_concurrency: 50 });
    rest.push((await relay.publish()).id);
    receiver.release();

    const waiting = await relay.waitForDelivery({ event_id: b, attempts: 1 });
    await letOthersGo(relay);
    expect([arrivals(), await head()]).toEqual([[a, b], waiting.id]);
    await nextAttempt(relay, waiting);
    await pendingFallsTo(relay, 0);
    expect(arrivals()).toEqual([a, b, b, ...rest]);
  });

  test("is not held by what was queued before a disabling", async () => {
    const { relay, endpoint, arrivals } = await setUp([500, 200]);
    const [a] = await publishMany(relay, 3);
    await relay.waitForDelivery({ event_id: a, attempts: 1 });
    await edit(relay, endpoint, { status: "disabled" });
    await edit(relay, endpoint, { status: "enabled" });
    const later = await publishMany(relay, 2);
    await pendingFallsTo(relay, 0);
    expect(arrivals()).toEqual([a, ...later]);
  });
});
