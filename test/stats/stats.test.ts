import { describe, expect, test } from "vitest";
import type { Stats } from "../../src/client/types.ts";
import { DAY, HOUR, MINUTE } from "../../src/rules/duration.ts";
import { ACCOUNTS, startAccess } from "../access/harness.ts";
import { count, emptied } from "../durability/rows.ts";
import type { RequestOptions } from "../support/api.ts";
import { startReceiver } from "../support/receiver.ts";
import { ACCOUNT, type Database, databases } from "../support/relay.ts";

const STATS = "/public/v1/stats";
const iso = (time: number) => new Date(time).toISOString();

async function start(database: Database, env = {}) {
  const relay = await startAccess({ database, env });
  // Half past noon, so that no step's edge is near.
  relay.clock.advanceTo((Math.floor(relay.clock.now() / DAY) + 1.5) * DAY + 30 * MINUTE);
  await relay.ok("PUT", "/admin/v1/profiles/once", { body: { schedule: [] } });
  const [good, bad] = [await startReceiver(200), await startReceiver(500)];
  return Object.assign(relay, {
    good: good.url,
    bad: bad.url,
    stats: (query = "", options: RequestOptions = { account: ACCOUNT }) =>
      relay.ok<Stats>("GET", `${STATS}?${query}`, options),
    /** Publishes, and waits until each delivery has had an attempt. */
    async deliver(fields = {}) {
      const { id } = await relay.publish(fields);
      await expect
        .poll(async () => (await relay.deliveries({ event_id: id })).every(({ attempts }) => attempts > 0))
        .toBe(true);
    },
  });
}

describe.each(databases)("on %s", (database) => {
  test("each attempt counts once, in its step of each range that holds it", async () => {
    const relay = await start(database);
    const empty = await relay.stats();
    expect(empty).toMatchObject({ endpoints: [], pending: 0, unresolved: 0, oldest_due_at: null });
    expect(empty.totals).toEqual({ succeeded: 0, failed: 0, mean_ms: null, max_ms: null });

    await relay.createEndpoint({ url: relay.good });
    const times: number[] = [];
    for (const wait of [0, 10 * DAY, 3 * DAY, 2 * HOUR, 5 * MINUTE]) {
      relay.clock.advance(wait);
      times.push(relay.clock.now());
      await relay.deliver();
    }
    for (const [range, step, steps, held] of [
      ["1h", MINUTE, 60, 2],
      ["24h", HOUR, 24, 3],
      ["7d", 6 * HOUR, 28, 4],
      ["30d", DAY, 30, 5],
    ] as const) {
      const { series, totals, step_ms } = await relay.stats(`range=${range}`);
      expect([step_ms, series.length, totals.succeeded, totals.failed]).toEqual([step, steps, held, 0]);
      expect(series.flatMap(({ at, succeeded }) => Array(succeeded).fill(at))).toEqual(
        times.slice(-held).map((time) => iso(time - (time % step))),
      );
    }
    expect((await relay.request("GET", `${STATS}?range=2h`)).status).toBe(400);
  });

  test("latency is that of the logged attempts", async () => {
    const relay = await start(database);
    await relay.createEndpoint({ url: relay.good });
    for (let n = 0; n < 3; n++) {
      await relay.deliver();
      // Folded one by one, so that the later ones are added to a stored row.
      await relay.stats();
    }
    const took = (await relay.deliveries()).map((delivery) => Number(delivery.duration_ms));
    expect((await relay.stats()).totals).toMatchObject({
      mean_ms: Math.round(took.reduce((sum, ms) => sum + ms) / 3),
      max_ms: Math.max(...took),
    });
  });

  test("a caller's counts hold only their account, modules and chosen endpoint", async () => {
    const relay = await start(database);
    const good = await relay.createEndpoint({ url: relay.good });
    const bad = await relay.createEndpoint({ url: relay.bad, profile: "once" });
    const foreign = await relay.createEndpoint({ url: relay.bad, account: "other" });
    for (const type of ["invoice.paid", "invoice.paid", "order.placed"]) await relay.deliver({ type });
    await relay.deliver({ account: "other" });
    await relay.putMember("orders", { modules: ["order"] });
    const key = await relay.signIn({ account: ACCOUNT, member: "orders" });

    const brief = async (query: string, options: RequestOptions) => {
      const { totals, pending, unresolved, endpoints } = await relay.stats(query, options);
      return [totals.succeeded, totals.failed, pending, unresolved, endpoints.map(({ id }) => id)];
    };
    expect(await brief("", { account: ACCOUNT })).toEqual([3, 3, 0, 3, [bad.id, good.id]]);
    expect(await brief("", {})).toEqual([3, 4, 1, 3, [bad.id, foreign.id, good.id]]);
    expect(await brief("", { key })).toEqual([1, 1, 0, 1, [bad.id, good.id]]);
    expect(await brief(`endpoint_id=${bad.id}`, { key })).toEqual([0, 1, 0, 1, [bad.id]]);
    expect(await brief(`endpoint_id=${foreign.id}`, {})).toEqual([0, 1, 1, 0, [foreign.id]]);
    expect((await relay.request("GET", `${STATS}?endpoint_id=${foreign.id}`, { key })).status).toBe(404);
    const listed = await relay.ok("GET", `/public/v1/deliveries?endpoint_id=${foreign.id}`, {
      account: ACCOUNT,
    });
    expect(listed.data).toEqual([]);

    const [failed] = await relay.deliveries({ status: "failed" });
    await relay.ok("PATCH", `/public/v1/webhook_endpoints/${bad.id}`, { body: { url: relay.good } });
    await relay.ok("POST", `/public/v1/webhook_endpoints/${bad.id}/deliveries/${failed?.id}/retry`);
    await expect.poll(() => brief(`endpoint_id=${bad.id}`, {})).toEqual([1, 3, 0, 2, [bad.id]]);
  });

  test("a failing endpoint says when it will be disabled, until it is", async () => {
    const relay = await start(database);
    await relay.createEndpoint({ url: relay.bad, profile: "once" });
    const since = relay.clock.now();
    await relay.deliver();
    expect((await relay.stats()).endpoints).toMatchObject([
      { failing_since: iso(since), disables_at: iso(since + 3 * DAY), disabled_reason: null },
    ]);
    relay.clock.advance(3 * DAY);
    await relay.deliver();
    expect((await relay.stats()).endpoints).toMatchObject([
      { disables_at: null, disabled_reason: "failing" },
    ]);
  });

  test("the backlog counts what is pending, and dates only what is due", async () => {
    const relay = await start(database);
    await relay.createEndpoint({ url: relay.bad, event_types: ["order.*"] });
    await relay.deliver({ type: "order.placed" });
    expect(await relay.stats()).toMatchObject({ pending: 1, oldest_due_at: null });

    const hanging = await startReceiver("hang");
    await relay.createEndpoint({ url: hanging.url, event_types: ["invoice.*"], max_concurrency: 1 });
    const { created_at } = await relay.publish();
    await hanging.received();
    relay.clock.advance(1000);
    await relay.publish();
    expect(await relay.stats()).toMatchObject({ pending: 3, oldest_due_at: created_at });
    expect(await relay.stats("", { account: "other" })).toMatchObject({ pending: 0, oldest_due_at: null });

    await relay.putMember("orders", { modules: ["order"] });
    const key = await relay.signIn({ account: ACCOUNT, member: "orders" });
    expect(await relay.stats("", { key })).toMatchObject({ pending: 1, oldest_due_at: null });
  });

  test("a deleted endpoint and an erased account leave no rollup or tally", async () => {
    const relay = await start(database);
    const doomed = await relay.createEndpoint({ url: relay.bad, profile: "once" });
    await relay.createEndpoint({ url: relay.good });
    await relay.createEndpoint({ url: relay.good, account: "other" });
    const deliverToBoth = () => Promise.all([relay.deliver(), relay.deliver({ account: "other" })]);
    // The first round is folded into rollups, and the second is still in tallies.
    await deliverToBoth();
    await relay.stats();
    await deliverToBoth();

    await relay.ok("DELETE", `/public/v1/webhook_endpoints/${doomed.id}`);
    await relay.ok("DELETE", `${ACCOUNTS}/other`);
    expect(await count(relay, "rollups where account = 'other'")).toBe(0);
    expect(await count(relay, "tallies")).toBe(0);
    expect(await relay.stats("", {})).toMatchObject({ totals: { succeeded: 2, failed: 0 }, unresolved: 0 });
    relay.clock.advance(MINUTE);
    await emptied(relay, `rollups where endpoint_id = '${doomed.id}'`);
  });

  test("rollups go when they leave their range, or retention", async () => {
    const relay = await start(database, { RELAY_RETENTION: "2d" });
    await relay.createEndpoint({ url: relay.good });
    await relay.deliver();
    await relay.stats();
    relay.clock.advance(DAY + HOUR);
    await emptied(relay, `rollups where span <= ${HOUR}`);
    expect((await relay.stats("range=7d")).totals.succeeded).toBe(1);
    relay.clock.advance(2 * DAY);
    expect((await relay.stats("range=30d")).totals.succeeded).toBe(0);
    await emptied(relay, "rollups");
  });
});
