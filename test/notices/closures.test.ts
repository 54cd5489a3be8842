import { describe, expect, test } from "vitest";
import { dueAt, firstAttempt, resend } from "../delivery/harness.ts";
import { databases, type TestRelay } from "../support/relay.ts";
import {
  createKey,
  expectNotice,
  newMail,
  operatorEventTypes,
  putAccount,
  putMember,
  setUp,
  subscribe,
} from "./harness.ts";

async function outcomeOf(relay: TestRelay, type: string, status: "succeeded" | "failed") {
  return relay.waitForDelivery({ event_id: (await relay.publish({ type })).id, status });
}

describe.each(databases)("on %s", (database) => {
  test("a lost module closes its deliveries unsent with one notice, until it is given back", async () => {
    const { relay, smtp } = await setUp(database);
    const { receiver, endpoint } = await subscribe(relay, [500, 200], await createKey(relay));
    const queued = await firstAttempt(relay);
    const lost = { error: "subscriber_access_lost", response_status_code: null, duration_ms: null };

    await putMember(relay, "member", { modules: ["order"] });
    relay.clock.advanceTo(dueAt(queued));
    const closed = await relay.waitForDelivery({ id: queued.id, status: "failed" });
    expect(closed).toMatchObject({ ...lost, attempts: 1 });
    expect(await outcomeOf(relay, "invoice.paid", "failed")).toMatchObject({ ...lost, attempts: 0 });
    await outcomeOf(relay, "order.placed", "succeeded");
    await outcomeOf(relay, "invoice.paid", "failed");
    expect(receiver.requests).toHaveLength(2);
    expectNotice(await newMail(relay, smtp), endpoint, ["lost access", "Give the access back"]);
    expect((await relay.endpoint(endpoint.id)).status).toBe("enabled");
    expect((await resend(relay, closed)).status).toBe(409);

    await putMember(relay, "member", { modules: ["order", "invoice"] });
    await relay.waitForDelivery({ id: (await resend(relay, closed)).body.id, status: "succeeded" });
    expect(await newMail(relay, smtp)).toEqual([]);

    await putMember(relay, "member", { modules: ["order"] });
    await outcomeOf(relay, "invoice.paid", "failed");
    expectNotice(await newMail(relay, smtp), endpoint, ["lost access"]);
    expect(await operatorEventTypes(relay)).toEqual(["endpoint.access_lost", "endpoint.access_lost"]);
  });

  test("a plan without the API closes deliveries unsent and without a notice, until it is upgraded", async () => {
    const { relay, smtp } = await setUp(database);
    const { receiver } = await subscribe(relay, [500, 200]);
    const queued = await firstAttempt(relay);

    await putAccount(relay, { api_access: false });
    relay.clock.advanceTo(dueAt(queued));
    await relay.waitForDelivery({ id: queued.id, status: "failed", error: "plan_without_api", attempts: 1 });
    const closed = await outcomeOf(relay, "invoice.paid", "failed");
    expect(closed).toMatchObject({ error: "plan_without_api", attempts: 0 });
    expect(receiver.requests).toHaveLength(1);
    expect((await resend(relay, closed)).status).toBe(403);
    expect(await newMail(relay, smtp)).toEqual([]);
    expect(await operatorEventTypes(relay)).toEqual([]);

    await putAccount(relay, { api_access: true });
    await relay.waitForDelivery({ id: (await resend(relay, closed)).body.id, status: "succeeded" });
  });
});
