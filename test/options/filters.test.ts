import { expect, test } from "vitest";
import { RawJson, Relay } from "../../src/client/index.ts";
import { ENDPOINTS, expectRefusal, UNUSED_URL } from "../api/helpers.ts";
import { startReceiver } from "../support/receiver.ts";
import { ADMIN_KEY, databases, startRelay } from "../support/relay.ts";

test.each(databases)("a filter keeps its bytes and decides what is delivered, on %s", async (database) => {
  const [relay, receiver] = await Promise.all([startRelay({ database }), startReceiver()]);
  const { endpoints, events } = new Relay({ url: relay.url, apiKey: ADMIN_KEY, account: "acme" });
  const publish = (data: string) => events.publish({ account: "acme", type: "a.b", data: new RawJson(data) });

  const filter = new RawJson(
    '{ "z": {"gte": 9007199254740993},\n "a": {"ne": "\\u0000é", "exists": false} }',
  );
  const created = await endpoints.create({ url: receiver.url, event_types: ["*"], filter });
  const { id } = created;
  const edited = await endpoints.update(id, { description: "Large orders" });
  for (const shown of [created, edited, await endpoints.get(id), ...(await endpoints.list()).data])
    expect(shown.filter).toStrictEqual(filter);

  expect((await publish('{"z":9007199254740992}')).deliveries).toBe(0);
  expect((await publish('{"z":"9007199254740993"}')).deliveries).toBe(0);
  expect((await publish('{"z":9007199254740993}')).deliveries).toBe(1);
  expect((await receiver.received())[0].text).toContain('"data":{"z":9007199254740993}');

  await endpoints.update(id, { filter: { z: 1 } });
  const batch = [1, 2, 1].map((z) => ({ account: "acme", type: "a.b", data: { z } }));
  expect((await events.publishBatch(batch)).map(({ deliveries }) => deliveries)).toEqual([1, 0, 1]);
  expect((await endpoints.test(id)).response_status_code).toBe(200);

  expect((await endpoints.update(id, { filter: null })).filter).toBeNull();
  expect((await publish("null")).deliveries).toBe(1);
});

test("a bad filter is refused on save, and changes nothing", async () => {
  const relay = await startRelay();
  const { id } = await relay.createEndpoint({ url: UNUSED_URL, filter: { a: 1 } });
  for (const [filter, words] of [
    [{ amount: { above: 1 } }, 'unknown operator "above"'],
    ['{"amount":1}', "must be an object"],
    [{ a: "x".repeat(16_384) }, "16,384"],
  ] as const) {
    const body = { url: UNUSED_URL, event_types: ["*"], filter };
    expectRefusal(
      await relay.request("POST", ENDPOINTS, { account: "acme", body }),
      "invalid_request",
      "filter",
      words,
    );
    expectRefusal(
      await relay.request("PATCH", `${ENDPOINTS}/${id}`, { body }),
      "invalid_request",
      "filter",
      words,
    );
  }
  expect((await relay.endpoint(id)).filter).toEqual({ a: 1 });
});
