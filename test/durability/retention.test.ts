import { describe, expect, onTestFinished, test } from "vitest";
import { openEngine } from "../../src/engine/engine.ts";
import { DAY, MINUTE } from "../../src/rules/duration.ts";
import { firstIdAt } from "../../src/rules/ids.ts";
import { loadSettings } from "../../src/settings/settings.ts";
import { prepareNode } from "../support/node.ts";
import { startReceiver } from "../support/receiver.ts";
import { ACCOUNT, type Database, databases, startRelay, type TestRelay } from "../support/relay.ts";
import { waitFor } from "../support/wait.ts";
import { count, emptied } from "./rows.ts";

const RETENTION = 30 * DAY;

const statusOf = async (relay: TestRelay, path: string, method = "GET") =>
  (await relay.request(method, `/public/v1/${path}`)).status;

async function deliverOne(database: Database, fields = {}) {
  const receiver = await startReceiver();
  const relay = await startRelay({ database });
  const endpoint = await relay.createEndpoint({ url: receiver.url });
  const event = await relay.publish(fields);
  const delivery = await relay.waitForDelivery({ status: "succeeded" });
  const resend = (id: string) =>
    statusOf(relay, `webhook_endpoints/${endpoint.id}/deliveries/${id}/retry`, "POST");
  return { relay, endpoint, event, delivery, resend };
}

/** Stores events with one attempted delivery each, all made now. The first `pending` await a retry. */
async function seed(relay: TestRelay, endpointId: string, { total = 100_000, pending = 0 } = {}) {
  const now = relay.clock.now();
  const event = `'${firstIdAt("evt", now)}seed' || n`;
  const delivery = `'${firstIdAt("dlv", now)}seed' || n`;
  const shared = `${delivery}, '${ACCOUNT}', '${endpointId}', ${event}, 'seeded', 'seeded', 2, 0, 1, ${now}, ${now}`;
  const columns =
    "id, account, endpoint_id, event_id, event_type, module, size, retry_number, attempts, created_at, updated_at";
  const insert = (into: string, values: string, from = 0, to = total) =>
    relay.query(
      `with recursive numbers (n) as (select 1000000 union all select n + 1 from numbers where n < ${1e6 + to})
       insert into ${into} select ${values} from numbers where n > ${1e6 + from}`,
    );

  await insert(
    "events (id, account, type, module, created_at, data)",
    `${event}, '${ACCOUNT}', 'seeded', 'seeded', ${now}, '{}'`,
  );
  await insert(`queue (${columns}, epoch, due_at)`, `${shared}, 0, ${now + 2 * RETENTION}`, 0, pending);
  await insert(`deliveries (${columns}, status, resent)`, `${shared}, 'failed', false`, pending);
  await insert(
    "attempts (delivery_id, number, started_at, url, duration_ms, dns_ms, connect_ms, tls_ms, wait_ms)",
    `${delivery}, 1, ${now}, 'seeded', 0, 0, 0, 0, 0`,
  );
}

/** Starts the purge by moving the clock, and has an event delivered between its first batch and its last. */
async function deliverDuringPurge(relay: TestRelay, advanceMs: number): Promise<void> {
  const receiver = await startReceiver();
  await relay.createEndpoint({ account: "other", url: receiver.url });
  const oldest = () => relay.query<{ id: string }>("select min(delivery_id) as id from attempts");
  const [before] = await oldest();
  relay.clock.advance(advanceMs);
  await waitFor("the purge to begin", async () => (await oldest())[0]?.id !== before?.id);

  await relay.publish({ account: "other" });
  await receiver.received();
  expect(await relay.query(`select 1 from deliveries where account = '${ACCOUNT}' limit 1`)).toHaveLength(1);
  await relay.waitForDelivery({ status: "succeeded" });
}

describe.each(databases)("on %s", (database) => {
  test("after 30 days everything is gone from the API, and then from the database", async () => {
    const { relay, endpoint, event, delivery } = await deliverOne(database);
    const paths = [`events/${event.id}`, `deliveries/${delivery.id}`, `deliveries/${delivery.id}/attempts`];
    const statuses = () => Promise.all(paths.map((path) => statusOf(relay, path)));
    const rows = () => Promise.all(["events", "deliveries", "attempts"].map((table) => count(relay, table)));

    relay.clock.advance(RETENTION - 1);
    expect(await statuses()).toEqual([200, 200, 200]);

    relay.clock.advance(2);
    expect(await statuses()).toEqual([404, 404, 404]);
    for (const list of ["events", "deliveries", `webhook_endpoints/${endpoint.id}/deliveries`]) {
      expect((await relay.request("GET", `/public/v1/${list}`)).body.data).toEqual([]);
    }
    expect(await rows()).toEqual([1, 1, 1]);

    relay.clock.advance(MINUTE);
    await expect.poll(rows).toEqual([0, 0, 0]);
  });

  test("an event stays while a delivery of it is pending, and is still sent", async () => {
    const receiver = await startReceiver(500, "hang");
    const relay = await startRelay({ database });
    await relay.createEndpoint({ url: receiver.url });
    const event = await relay.publish();
    const delivery = await relay.waitForDelivery({ attempts: 1 });
    const unwanted = await relay.publish({ account: "other" });
    await relay.stop();

    // A restart empties the payload cache, so the retry has only the database to go by.
    relay.clock.advance(RETENTION + MINUTE);
    const restarted = await startRelay({ storage: relay.storage, clock: relay.clock });
    await emptied(restarted, `events where id = '${unwanted.id}'`);
    expect(await statusOf(restarted, `events/${event.id}`)).toBe(200);
    expect(await statusOf(restarted, `deliveries/${delivery.id}`)).toBe(200);
    const [first, retry] = await receiver.received(2);
    expect(retry?.text).toBe(first.text);

    receiver.release();
    await emptied(restarted, "queue");
    expect(await statusOf(restarted, `events/${event.id}`)).toBe(404);
    relay.clock.advance(MINUTE);
    for (const table of ["events", "deliveries", "attempts"]) await emptied(restarted, table);
  });

  test("the purge steps over more pending events than one batch holds", async () => {
    const { relay, endpoint } = await deliverOne(database);
    await seed(relay, endpoint.id, { total: 1500, pending: 1200 });
    relay.clock.advance(RETENTION + MINUTE);
    await expect.poll(() => count(relay, "events")).toBe(1200);
    expect(await count(relay, "attempts")).toBe(1200);
  });

  test("a pass of the purge ends with a slice that is not full, so that a steady load cannot prolong it", async () => {
    const relay = await startRelay({ database });
    await seed(relay, "ep_gone", { total: 3 });
    await relay.stop();
    const engine = await openEngine(loadSettings((await prepareNode(relay)).env));
    onTestFinished(() => engine.close());
    const cutoff = relay.clock.now() + MINUTE;
    for (const purge of [engine.purgeDeliveries, engine.purgeEvents]) {
      let place = await purge(cutoff, "", 2);
      expect(place).toBeDefined();
      place = await purge(cutoff, place ?? "", 10);
      expect(place).toBeUndefined();
    }
    expect([await count(relay, "events"), await count(relay, "deliveries")]).toEqual([0, 0]);
  });

  test("an idempotency key holds until its event expires, and is free before the purge", async () => {
    const keyed = { idempotency_key: "order-1" };
    const { relay, event } = await deliverOne(database, keyed);
    relay.clock.advance(RETENTION - 1);
    expect(await relay.publish(keyed)).toMatchObject({ id: event.id, duplicate: true });

    relay.clock.advance(2);
    const again = await relay.publish({ ...keyed, data: "other" });
    expect(again.duplicate).toBe(false);
    expect(await count(relay, "events")).toBe(2);
    expect(await relay.publish({ ...keyed, data: "other" })).toMatchObject({ id: again.id, duplicate: true });
  });

  test("a resend works to the last moment, and does not prolong its event's life", async () => {
    const { relay, delivery, resend } = await deliverOne(database);
    relay.clock.advance(RETENTION - 1);
    expect(await resend(delivery.id)).toBe(202);
    const resent = await relay.waitForDelivery({ retry_number: 1, status: "succeeded" });

    relay.clock.advance(2);
    expect([await resend(delivery.id), await resend(resent.id)]).toEqual([404, 404]);
    expect(await count(relay, "queue")).toBe(0);
  });

  test("100,000 events expire while delivery goes on", async () => {
    const relay = await startRelay({ database });
    const endpoint = await relay.createEndpoint({ url: (await startReceiver()).url });
    await seed(relay, endpoint.id);

    await deliverDuringPurge(relay, RETENTION + MINUTE);
    // The oldest ids are asked for, since a count would take more of the machine than the purge does.
    const [event, delivery] = (["evt", "dlv"] as const).map((kind) => firstIdAt(kind, relay.clock.now()));
    await emptied(relay, `events where (select min(id) from events) < '${event}'`);
    await emptied(relay, `deliveries where (select min(id) from deliveries) < '${delivery}'`);
    for (const table of ["events", "deliveries", "attempts"]) expect(await count(relay, table)).toBe(1);
  });

  test("an endpoint with 100,000 deliveries is hidden at once, and erased while delivery goes on", async () => {
    const relay = await startRelay({ database });
    const endpoint = await relay.createEndpoint({ url: (await startReceiver()).url });
    await seed(relay, endpoint.id, { pending: 20_000 });

    expect(await statusOf(relay, `webhook_endpoints/${endpoint.id}`, "DELETE")).toBe(204);
    expect(await relay.deliveries()).toEqual([]);
    await deliverDuringPurge(relay, MINUTE);
    await emptied(relay, "deleted_endpoints");
    for (const table of ["queue", "deliveries", "lanes", "subscriptions"]) {
      expect(await count(relay, `${table} where endpoint_id = '${endpoint.id}'`)).toBe(0);
    }
    expect(await count(relay, "attempts")).toBe(1);
  });
});
