import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Relay } from "../../src/client/index.ts";
import { DAY, SECOND } from "../../src/rules/duration.ts";
import { takesIn } from "../../src/rules/event-types.ts";
import { MOST_CHANGES } from "../../src/store/config/history.ts";
import { times } from "../api/helpers.ts";
import { addEndpoint, firstAttempt } from "../delivery/harness.ts";
import { count, emptied } from "../durability/rows.ts";
import { loadSample } from "../formats/load.ts";
import { drained, publishText, setUp } from "../options/transaction-harness.ts";
import { startReceiver } from "../support/receiver.ts";
import { ACCOUNT, ADMIN_KEY, databases, startRelay } from "../support/relay.ts";

const clientOf = ({ url }: { url: string }) => new Relay({ url, apiKey: ADMIN_KEY, retries: 0 });

/** By endpoint, the reason, which is null for a delivery. */
async function reasonsOf(relay: { url: string }, eventId: string) {
  const rows = await clientOf(relay).events.routing(eventId, { limit: 3 }).all();
  expect(rows.filter((row) => (row.reason === null) === (row.delivery_id === null))).toEqual([]);
  return Object.fromEntries(rows.map((row) => [row.endpoint_id, row.reason]));
}

const SETTINGS = fc.record({
  status: fc.constantFrom("enabled" as const, "enabled" as const, "disabled" as const),
  event_types: fc.subarray(["a.*", "a.x", "b", "*"], { minLength: 1, maxLength: 2 }),
  filter: fc.constantFrom(null, { n: 1 }, { n: 2 }),
});

const STEP = fc.record({
  act: fc.constantFrom(
    "publish",
    "publish",
    "publish",
    "status",
    "event_types",
    "filter",
    "create",
    "wait" as const,
  ),
  which: fc.nat(),
  settings: SETTINGS,
  type: fc.constantFrom("a.x", "a.y", "b"),
  n: fc.constantFrom(1, 2),
});

describe.each(databases)("on %s", (database) => {
  test("after any edits, each reason is as things stood at the publish, even within one millisecond", async () => {
    const relay = await startRelay({ database });
    const client = clientOf(relay).forAccount(ACCOUNT);
    const { url } = await startReceiver();
    const endpoints = new Map<string, typeof SETTINGS extends fc.Arbitrary<infer Value> ? Value : never>();
    const expected = new Map<string, Record<string, string | null>>();
    for (const { act, which, settings, type, n } of fc.sample(STEP, { seed: 7, numRuns: 120 })) {
      const [id, now] = [...endpoints][which % endpoints.size] ?? [];
      if (act === "wait") relay.clock.advance(SECOND);
      else if (act === "publish") {
        const reasons = [...endpoints].map(([each, { status, event_types, filter }]) => {
          if (status === "disabled") return [each, "disabled"];
          if (!event_types.some((pattern) => takesIn(pattern, type))) return [each, "not_subscribed"];
          return [each, filter && filter.n !== n ? "filtered" : null];
        });
        expected.set((await relay.publish({ type, data: { n } })).id, Object.fromEntries(reasons));
      } else if (act === "create" || !id || !now) {
        if (endpoints.size < 5)
          endpoints.set((await client.endpoints.create({ url, ...settings })).id, settings);
      } else {
        const change = { [act]: settings[act as keyof typeof settings] };
        await client.endpoints.update(id, change);
        endpoints.set(id, { ...now, ...change });
      }
    }

    const later = Object.fromEntries([...endpoints.keys()].map((id) => [id, "created_later"]));
    const seen = new Set();
    for (const [eventId, reasons] of expected) {
      const found = await reasonsOf(relay, eventId);
      expect(found).toEqual({ ...later, ...reasons });
      for (const reason of Object.values(found)) seen.add(reason);
    }
    expect(seen).toEqual(new Set([null, "created_later", "disabled", "not_subscribed", "filtered"]));
  });

  test("an endpoint that Relay disabled was disabled then, until a replay gives it a delivery", async () => {
    const relay = await startRelay({ database });
    const { endpoint, receiver } = await addEndpoint(relay, [410]);
    const refused = await firstAttempt(relay);
    const missed = await relay.publish();
    const client = clientOf(relay);
    await client.endpoints.update(endpoint.id, { status: "enabled" });
    expect(await reasonsOf(relay, missed.id)).toEqual({ [endpoint.id]: "disabled" });

    receiver.answer(200);
    const resent = await client.deliveries.resend(refused);
    await relay.waitForDelivery({ id: resent.id, status: "succeeded" });
    expect((await client.events.routing(refused.event_id)).data).toMatchObject([{ delivery_id: resent.id }]);
    await client.replays.wait(
      (await client.replays.create({ endpoint_id: endpoint.id, status: "missed", since: "1h" })).id,
    );
    expect(await reasonsOf(relay, missed.id)).toEqual({ [endpoint.id]: null });
  });

  test("a publish that met a change on its way gets that change's reason", async () => {
    const relay = await startRelay({ database });
    const { endpoint } = await addEndpoint(relay, [], { event_types: ["other"] });
    const client = clientOf(relay);
    for (const [shut, opened, reason] of [
      [{}, { event_types: ["*"] }, "not_subscribed"],
      [{ status: "disabled" }, { status: "enabled" }, "disabled"],
      [{ filter: { n: 1 } }, { filter: null }, "filtered"],
    ] as const) {
      relay.clock.advance(100);
      await client.endpoints.update(endpoint.id, shut);
      relay.clock.advance(100);
      const { id } = await relay.publish();
      await client.endpoints.update(endpoint.id, opened as object);
      // As if the change had been asked for just before the publish, and committed just after.
      await relay.query(`update endpoint_history set at = at - 5 where at = ${relay.clock.now()}`);
      expect(await reasonsOf(relay, id)).toEqual({ [endpoint.id]: reason });
    }
  });

  test("a change by a node whose clock is behind does not falsify the past", async () => {
    const relay = await startRelay({ database });
    const { endpoint } = await addEndpoint(relay, [], { event_types: ["other"] });
    const { id } = await relay.publish();
    relay.clock.advance(SECOND);
    await clientOf(relay).endpoints.update(endpoint.id, { status: "disabled" });
    await relay.query("update endpoint_history set at = at + 300");
    await clientOf(relay).endpoints.update(endpoint.id, { status: "enabled" });
    expect(await reasonsOf(relay, id)).toEqual({ [endpoint.id]: "not_subscribed" });
  });

  test("a history is bounded, says unknown for what it has dropped, and goes with retention or its endpoint", async () => {
    const relay = await startRelay({ database });
    const client = clientOf(relay);
    const { endpoint } = await addEndpoint(relay, [], { event_types: ["other"] });
    const early = await relay.publish();
    for (let edit = 0; edit < 4; edit++) {
      relay.clock.advance(SECOND);
      await client.endpoints.update(endpoint.id, { event_types: times(1000, (n) => `t${edit}.${n}`) });
    }
    const late = await relay.publish();
    expect(await count(relay, "endpoint_history")).toBeLessThanOrEqual(MOST_CHANGES + 1);
    expect(await reasonsOf(relay, early.id)).toEqual({ [endpoint.id]: "unknown" });
    expect(await reasonsOf(relay, late.id)).toEqual({ [endpoint.id]: "not_subscribed" });
    relay.clock.advance(31 * DAY);
    await emptied(relay, "endpoint_history");

    await client.endpoints.update(endpoint.id, { status: "disabled" });
    await client.accounts.delete(ACCOUNT);
    expect(await count(relay, "endpoint_history")).toBe(0);
  });

  test("an event from before the upgrade is given no reason that the present suggests", async () => {
    const { before, start } = await loadSample("1", database);
    const relay = await start();
    const reasons = [];
    for (const { id } of before.events ?? [])
      reasons.push(...Object.values(await reasonsOf(relay, String(id))));
    expect(new Set(reasons)).toEqual(new Set([null, "created_later", "unknown"]));
  });
});

test.runIf(databases.includes("postgres"))(
  "an event from a transaction is routed when it leaves the outbox",
  async () => {
    const { relay, app, endpoint } = await setUp();
    await app.query("begin");
    const id = await publishText(app, ACCOUNT, "invoice.paid", "1");
    relay.clock.advanceTo(Math.max(relay.clock.now(), Date.now()) + 120 * SECOND);
    await clientOf(relay).endpoints.update(endpoint.id, { event_types: ["order.*"] });
    const added = await addEndpoint(relay, [], { status: "disabled" });
    relay.clock.advance(120 * SECOND);
    await app.query("commit");
    await drained(relay);
    expect(await reasonsOf(relay, id)).toEqual({
      [endpoint.id]: "not_subscribed",
      [added.endpoint.id]: "disabled",
    });
  },
);
