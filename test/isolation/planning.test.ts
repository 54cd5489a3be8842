// Filters, schemas and wide fan-out are worked out before the transaction, where nobody else waits for them.

import { describe, expect, test } from "vitest";
import { CATALOG } from "../access/harness.ts";
import { BATCH, times } from "../api/helpers.ts";
import { addEndpoint, edit, pendingFallsTo, publishMany } from "../delivery/harness.ts";
import { count } from "../durability/rows.ts";
import { drained, setUp as setUpOutbox } from "../options/transaction-harness.ts";
import type { Published } from "../support/api.ts";
import { ACCOUNT, databases, startRelay } from "../support/relay.ts";
import { waitFor } from "../support/wait.ts";
import { addBystander, BYSTANDER, copyEndpoint, outlasts } from "./harness.ts";

const AMONG_2500 = { n: { in: Array.from({ length: 2500 }, (_, n) => 2 * n) } };

/** As long as a filter can be, and no lookup can shorten it. It passes only `n: 0`. */
const SLOWEST = { $or: Array.from({ length: 1400 }, (_, index) => ({ n: 1399 - index && -index - 1 })) };

const batchOf = (numbers: number[]) => ({
  body: { events: numbers.map((n) => ({ account: ACCOUNT, type: "invoice.paid", data: { n } })) },
});

describe.each(databases)("on %s", (database) => {
  test("a batch against 200 long lists is delivered where it matches", async () => {
    const relay = await startRelay({ database });
    const { endpoint, receiver } = await addEndpoint(relay, [], { filter: AMONG_2500 });
    await copyEndpoint(relay, endpoint, 199);
    const numbers = Array.from({ length: 1000 }, (_, index) => (index === 500 ? 4998 : 2 * index + 1));
    const { body } = await relay.request<{ data: Published[] }>("POST", BATCH, batchOf(numbers));
    expect(body.data.map((receipt) => receipt.deliveries)).toEqual(
      numbers.map((n) => (n === 4998 ? 200 : 0)),
    );
    await receiver.received(200);
  });

  test("a batch against the slowest filters holds up no other account, not even one with a filter", async () => {
    const relay = await startRelay({ database });
    const serve = await addBystander(relay, { filter: { amount: 4200 } });
    await serve();
    await copyEndpoint(relay, (await addEndpoint(relay, [], { filter: SLOWEST })).endpoint, 49);

    const batch = relay.request<{ data: Published[] }>("POST", BATCH, batchOf([0, ...Array(400).fill(7)]));
    expect(await outlasts(batch, serve)).toBe(true);
    expect((await batch).body.data.slice(0, 2)).toMatchObject([{ deliveries: 50 }, { deliveries: 0 }]);
  });

  test("saving a schema of 7,200 properties holds up no publish, not even one with a schema", async () => {
    const relay = await startRelay({ database });
    const enforce = (type: string, properties: object) =>
      relay.request("PUT", `${CATALOG}/${type}`, { body: { schema: { properties }, enforce_schema: true } });
    await enforce("ping", { amount: { type: "integer" } });
    const serve = await addBystander(relay);
    await serve();

    // Threads are reused from test to test, and would not compile the very same schema again.
    const properties = Object.fromEntries(times(7200, (n) => [`p${n}`, { type: "string" }]));
    const saved = enforce("large", { ...properties, [database]: {} });
    expect(await outlasts(saved, serve)).toBe(true);
    expect((await saved).status).toBe(200);
    await relay.publish({ type: "large", data: { p7199: "text" } });
    await expect(relay.publish({ type: "large", data: { p7199: 1 } })).rejects.toThrow(
      "data.p7199 must be string",
    );
  });

  test("an edit of a filter holds for the very next publish, and so does its removal", async () => {
    const relay = await startRelay({ database });
    const { endpoint } = await addEndpoint(relay);
    const made = [];
    for (const filter of [{ amount: 1 }, { amount: 4200 }, { amount: 2 }, null, { amount: 3 }]) {
      await edit(relay, endpoint, { filter });
      made.push((await relay.publish()).deliveries);
    }
    expect(made).toEqual([0, 1, 0, 1, 0]);
  });

  test("a batch of many types goes to each type's own endpoints, and past the limit is refused", async () => {
    const relay = await startRelay({ database });
    const types = times(60, (n) => `type.t${n}`);
    const send = () =>
      relay.request<{ data: Published[] }>("POST", BATCH, {
        body: { events: types.map((type, n) => ({ account: ACCOUNT, type, data: { n } })) },
      });
    const own = await addEndpoint(relay, [], { event_types: ["type.t7"] });
    const filtered = await addEndpoint(relay, [], { filter: { n: { in: [3, 7] } } });
    expect((await send()).body.data.map((receipt) => receipt.deliveries)).toEqual(
      times(60, (n) => ({ 3: 1, 7: 2 })[n] ?? 0),
    );
    const typesAt = async ({ receiver }: typeof own, count: number) =>
      (await receiver.received(count)).map((request) => JSON.parse(request.text).type).sort();
    expect([await typesAt(own, 1), await typesAt(filtered, 2)]).toEqual([
      ["type.t7"],
      ["type.t3", "type.t7"],
    ]);

    await copyEndpoint(relay, (await addEndpoint(relay)).endpoint, 899);
    expect(await send()).toMatchObject({ status: 413, text: expect.stringContaining("54,003") });
  });

  test("requests too wide for one group are each stored once", async () => {
    const relay = await startRelay({ database });
    const { endpoint, receiver } = await addEndpoint(relay);
    await copyEndpoint(relay, endpoint, 79);
    const receipts = await Promise.all(times(12, () => relay.publish()));
    expect(receipts.map((receipt) => receipt.deliveries)).toEqual(Array(12).fill(80));
    await publishMany(relay, 3);
    await pendingFallsTo(relay, 0);
    expect([receiver.requests.length, await count(relay, "events")]).toEqual([15 * 80, 15]);
  });
});

test("data that a schema's pattern cannot get through is refused, and holds up nobody's filters", async () => {
  const relay = await startRelay();
  const schema = { properties: { name: { pattern: "^(a+)+$" } } };
  await relay.request("PUT", `${CATALOG}/named`, { body: { schema, enforce_schema: true } });
  const serve = await addBystander(relay, { filter: { amount: 4200 } });
  await relay.publish({ type: "named", data: { name: "aaa" } });

  const events = times(100, () => ({
    account: ACCOUNT,
    type: "named",
    data: { name: `${"a".repeat(60)}!` },
  }));
  const endless = relay.request("POST", BATCH, { body: { events } });
  expect(await outlasts(endless, serve)).toBe(true);
  expect((await endless).text).toContain("events.0.data takes too long to match against a pattern");
});

describe.runIf(databases.includes("postgres"))("the outbox", () => {
  test("drains another account's events while one account's are being planned, and then those too", async () => {
    const { relay, app, endpoint, receiver } = await setUpOutbox();
    await edit(relay, endpoint, { filter: SLOWEST });
    await copyEndpoint(relay, endpoint, 49);
    const other = await addEndpoint(relay, [], { account: BYSTANDER });
    await app.query(`select relay.publish('${ACCOUNT}', 'a', '{"n":' || n || '}') from generate_series(0, 499) as n;
      select relay.publish('${BYSTANDER}', 'a', '1')`);

    await waitFor("the bystander's webhook", () => {
      relay.clock.advance(200);
      return other.receiver.requests.length > 0;
    });
    expect(await count(relay, "outbox")).toBeGreaterThan(0);
    await drained(relay);
    expect([receiver.requests.length, await count(relay, "events")]).toEqual([50, 501]);
  });
});
