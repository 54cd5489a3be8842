import { describe, expect, test } from "vitest";
import type { Stats } from "../../src/client/types.ts";
import { DAY, HOUR, MINUTE } from "../../src/rules/duration.ts";
import { ACCOUNTS, startAccess } from "../access/harness.ts";
import { count, emptied } from "../durability/rows.ts";
import { loadSample } from "../formats/load.ts";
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
      ["1h", MINUTE, 61, 2],
      ["24h", HOUR, 25, 3],
      ["7d", 6 * HOUR, 29, 4],
      ["30d", DAY, 31, 5],
    ] as const) {
      const { series, totals, step_ms } = await relay.stats(`range=${range}`);
      expect([step_ms, series.length, totals.succeeded, totals.failed]).toEqual([step, steps, held, 0]);
      expect(series.flatMap(({ at, succeeded }) => Array(succeeded).fill(at))).toEqual(
        times.slice(-held).map((time) => iso(time - (time % step))),
      );
    }
    expect((await relay.request("GET", `${STATS}?range=2h`)).status).toBe(400);
  });

  test.each(["UTC", "America/Los_Angeles", "Asia/Kathmandu", "Pacific/Kiritimati"])(
    "a range counts all that falls in it and no more, by the days of %s",
    async (timeZone) => {
      const relay = await start(database, { RELAY_RETENTION: "60d" });
      const { id } = await relay.createEndpoint({ url: relay.good });
      const now = relay.clock.now();
      const ranges = { "1h": HOUR, "24h": DAY, "7d": 7 * DAY, "30d": 30 * DAY };
      const times = [
        ...Array.from({ length: 300 }, (_, index) => now - index * 151 * MINUTE),
        ...Object.values(ranges).flatMap((ms) => [now - ms, now - ms - 1]),
      ];
      const tallies = JSON.stringify(times.map((time) => [ACCOUNT, id, "invoice", time, true, 1]));
      await relay.query(`insert into tallies values ('pos_1', '${tallies}')`);

      for (const [range, ms] of Object.entries(ranges)) {
        const { since, totals, endpoints } = await relay.stats(`range=${range}&time_zone=${timeZone}`);
        const { data } = await relay.ok("GET", `${STATS}/endpoints?range=${range}&ids=ep_none,${id}`);
        const counted = { succeeded: times.filter((time) => time >= now - ms).length };
        expect([since, totals, endpoints, data], range).toMatchObject([
          iso(now - ms),
          counted,
          [counted],
          [counted],
        ]);
      }
      const { format: dayOf } = new Intl.DateTimeFormat("en", { timeZone });
      const { series } = await relay.stats(`range=30d&time_zone=${timeZone}`);
      expect(series.flatMap(({ at, succeeded }) => Array(succeeded).fill(dayOf(Date.parse(at))))).toEqual(
        times
          .filter((time) => time >= now - 30 * DAY)
          .sort()
          .map(dayOf),
      );
    },
  );

  test("an unknown time zone is refused, and another account's endpoints have no figures", async () => {
    const relay = await start(database);
    const { body } = await relay.request("GET", `${STATS}?time_zone=Mars/Olympus`);
    expect(body.error).toMatchObject({ code: "invalid_request", param: "time_zone" });
    const { id } = await relay.createEndpoint({ url: relay.good });
    await relay.deliver();
    expect(await relay.ok("GET", `${STATS}/endpoints?ids=${id}`, { account: "other" })).toEqual({ data: [] });
  });

  test("attempts that 0.1.0 rolled up by the day in UTC all count, in any time zone", async () => {
    const { storage, record, start: startOnSample } = await loadSample("1", database);
    await storage.query("delete from tallies");
    await storage.query(`delete from rollups where span < ${DAY}`);
    const [stored] = await storage.query<{ count: unknown }>(`select sum(failed) as count from rollups
      where endpoint_id in (select id from endpoints)`);
    await storage.query("delete from queue");
    await storage.query("delete from outbox");
    const relay = await startOnSample(record.time + 10 * DAY);
    expect(Number(stored?.count)).toBeGreaterThan(0);
    for (const zone of ["UTC", "Asia/Kathmandu", "America/Los_Angeles"]) {
      const { body } = await relay.request<Stats>("GET", `${STATS}?range=30d&time_zone=${zone}`);
      expect(body.totals.failed, zone).toBe(Number(stored?.count));
    }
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
    await emptied(relay, `rollups where span = ${MINUTE}`);
    expect((await relay.stats("range=7d")).totals.succeeded).toBe(1);
    relay.clock.advance(2 * DAY);
    expect((await relay.stats("range=30d")).totals.succeeded).toBe(0);
    await emptied(relay, "rollups");
  });
});
