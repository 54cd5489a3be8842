import { describe, expect, onTestFinished, test, vi } from "vitest";
import { RawJson, Relay, RelayError } from "../../src/client/index.ts";
import { count } from "../durability/rows.ts";
import type { Api } from "../support/api.ts";
import { freePort } from "../support/ports.ts";
import { startReceiver } from "../support/receiver.ts";
import { ACCOUNT, ADMIN_KEY, startRelay } from "../support/relay.ts";

const EVENT = { account: ACCOUNT, type: "invoice.paid", data: { amount: 4200 } };

const clientAt = (url: string, options = {}) =>
  new Relay({ url, apiKey: ADMIN_KEY, account: ACCOUNT, ...options });

/** Passes every call on to Relay, but gives the next ones a reply from `faults` instead of Relay's. */
async function flakyProxy(relay: Api) {
  const faults: (number | "reset")[] = [];
  const proxy = await startReceiver(({ method, path, text, headers }, response) => {
    const fault = faults.shift();
    const key = headers["idempotency-key"];
    relay
      .request(method, path, {
        body: text || undefined,
        account: headers["relay-account"],
        headers: key ? { "Idempotency-Key": key } : {},
      })
      .then((answer) => {
        if (fault === "reset") response.destroy();
        else if (fault) response.writeHead(fault).end("<h1>Bad gateway</h1>");
        else response.writeHead(answer.status).end(answer.text);
      });
    return undefined;
  });
  return { proxy, faults };
}

test("a list is one page when awaited, and every page when iterated", async () => {
  const client = clientAt(`${(await startRelay()).url}/`);
  const types = Array.from({ length: 14 }, (_, index) => (index % 2 ? "a/odd" : "a/even"));
  const receipts = await client.events.publishBatch(types.map((type) => ({ ...EVENT, type })));
  const odd = receipts.filter(({ type }) => type === "a/odd").map(({ id }) => id);

  const listing = client.events.list({ type: "a/odd", limit: 3 });
  const page = await listing;
  expect([page.data.length, page.has_more]).toEqual([3, true]);
  const seen = [];
  for await (const event of listing) seen.push(event.id);
  expect(seen).toEqual(odd.reverse());
  const rest = await client.events.list({ type: "a/odd", limit: 3, cursor: `${page.next_cursor}` }).all();
  expect(rest.map(({ id }) => id)).toEqual(seen.slice(3));
});

test("RawJson goes out and comes back byte for byte, and cannot spill out of data", async () => {
  const text = '{"z":1, "10":2,"id":9007199254740993,"p":1.10,"e":1e400,"n":-0,"__proto__":"\\ud800"}';
  const relay = await startRelay();
  const receiver = await startReceiver();
  const client = clientAt(relay.url);
  await client.endpoints.create({ url: receiver.url, event_types: ["*"] });

  const { id } = await client.events.publish({ ...EVENT, data: new RawJson(text) });
  expect((await receiver.received())[0].text).toContain(`"data":${text}}`);
  expect((await client.events.get(id)).data).toStrictEqual(new RawJson(text));
  await client.events.publishBatch([{ ...EVENT, data: { inner: new RawJson(text), at: new Date(0) } }]);
  expect((await client.events.list().all()).map(({ data }) => data.text)).toEqual([
    `{"inner":${text},"at":"1970-01-01T00:00:00.000Z"}`,
    text,
  ]);
  expect((await client.eventTypes.put("a/b", { example: new RawJson(text) })).example?.text).toBe(text);
  expect((await client.eventTypes.list()).data[0]?.example?.text).toBe(text);

  for (const data of [new RawJson('1,"account":"other"'), new RawJson(""), undefined]) {
    const refusal = { code: "invalid_request", param: "data" };
    await expect(client.events.publish({ ...EVENT, data })).rejects.toMatchObject(refusal);
  }
  expect(await count(relay, "events")).toBe(2);
});

describe("when an answer is lost", () => {
  test("a publish is repeated, and makes one event", async () => {
    const relay = await startRelay();
    const { proxy, faults } = await flakyProxy(relay);
    const client = clientAt(proxy.url);
    faults.push("reset", 502);
    expect(await client.events.publish(EVENT)).toMatchObject({ duplicate: true });
    expect([proxy.requests.length, await count(relay, "events")]).toEqual([3, 1]);

    faults.push(504);
    await client.events.publishBatch([EVENT, EVENT]);
    expect(await count(relay, "events")).toBe(3);

    const keyed = { ...EVENT, idempotency_key: "order-7" };
    expect((await client.events.publish(keyed)).id).toBe((await client.events.publish(keyed)).id);
  });

  test("a create is repeated, makes one, and still gives its secret", async () => {
    const relay = await startRelay();
    const { proxy, faults } = await flakyProxy(relay);
    const client = clientAt(proxy.url);
    const body = { url: proxy.url, event_types: ["never"] };
    faults.push("reset", 503);
    const { id, secret } = await client.endpoints.create(body);
    expect([proxy.requests.length, await count(relay, "endpoints")]).toEqual([3, 1]);
    expect(await client.endpoints.secret(id)).toEqual({ secret });

    const again = (idempotencyKey?: string) => client.endpoints.create(body, { idempotencyKey });
    const ids = [id, (await again()).id, (await again("mine")).id, (await again("mine")).id];
    expect([new Set(ids).size, ids[2]]).toEqual([3, ids[3]]);
  });

  test("a delete whose first try got through succeeds, with its answer if it has one", async () => {
    const relay = await startRelay();
    const { proxy, faults } = await flakyProxy(relay);
    const client = clientAt(proxy.url);
    await client.members.put(ACCOUNT, "ana", { email: "ana@example.com", role: "owner" });
    const key = await client.apiKeys.create({ member: "ana", scopes: ["webhooks:write", "*:read"] });
    const customer = clientAt(relay.url, { apiKey: key.secret });
    const { id } = await customer.endpoints.create({ url: proxy.url, event_types: ["never"] });

    faults.push("reset");
    expect(await client.apiKeys.revoke(key.id)).toEqual({ id: key.id, affected_endpoints: [id] });
    faults.push(502);
    expect(await client.members.remove(ACCOUNT, "ana")).toEqual({ id: "ana", affected_endpoints: [id] });
    faults.push("reset");
    await client.endpoints.delete(id);
    await expect(client.endpoints.delete(id)).rejects.toMatchObject({ status: 404 });
  });

  test("a test event is not repeated, and a read is, up to `retries`", async () => {
    const relay = await startRelay();
    const { proxy, faults } = await flakyProxy(relay);
    const { id } = await relay.createEndpoint({ url: (await startReceiver()).url });
    const client = clientAt(proxy.url, { retries: 1 });
    faults.push("reset", 503);
    await expect(client.endpoints.test(id)).rejects.toMatchObject({
      code: "connection_failed",
      status: undefined,
    });
    await expect(client.endpoints.test(id)).rejects.toMatchObject({ status: 503 });
    expect(proxy.requests).toHaveLength(2);

    faults.push(503);
    expect((await client.endpoints.list()).data).toHaveLength(1);
    faults.push(503, 503);
    await expect(client.me()).rejects.toMatchObject({ code: "unexpected_answer", status: 503 });
    expect(proxy.requests).toHaveLength(6);
  });
});

test("any call is repeated after a 429, which means that nothing was done", async () => {
  const server = await startReceiver(429, { status: 202, body: '{"id":"rpl_1"}' });
  expect(await clientAt(server.url).replays.create({})).toEqual({ id: "rpl_1" });
});

describe("errors", () => {
  test("a refusal carries Relay's status, code, param and message", async () => {
    const { url } = await startRelay();
    const error = await clientAt(url)
      .endpoints.create({ url, event_types: [] })
      .catch((thrown) => thrown);
    expect(error).toBeInstanceOf(RelayError);
    expect(error).toMatchObject({ status: 400, code: "invalid_request", param: "event_types" });
    expect(error.message).toContain("must not be empty");
    await expect(clientAt(url, { apiKey: "wrong" }).me()).rejects.toMatchObject({ code: "unauthorized" });
    await expect(clientAt(url).events.get("../me?")).rejects.toMatchObject({ status: 404 });
    await expect(clientAt(url).accounts.delete("")).rejects.toThrow('id cannot be ""');
    await expect(clientAt(url, { account: "" }).events.list()).rejects.toMatchObject({ status: 400 });
    expect(() => clientAt(url).forAccount("")).toThrow("needs an account id");
  });

  test("a server that is not Relay is never taken for a success", async () => {
    const replies = [200, { status: 200, body: "<html>" }, { status: 301, headers: { location: "/" } }, 404];
    const server = await startReceiver(...replies);
    for (const status of [200, 200, 301, 404]) {
      const failure = { code: "unexpected_answer", status };
      await expect(clientAt(server.url).events.publish(EVENT)).rejects.toMatchObject(failure);
    }
  });

  test("no answer names the address and the cause", async () => {
    const dead = `http://127.0.0.1:${await freePort()}`;
    await expect(clientAt(dead, { retries: 0 }).me()).rejects.toThrow(`${dead} (connect ECONNREFUSED`);
    const silent = await startReceiver("hang");
    await expect(clientAt(silent.url, { retries: 0, timeoutMs: 20 }).me()).rejects.toThrow("timeout");
  });
});

test("the URL and key default to the environment's", async () => {
  vi.stubEnv("RELAY_URL", (await startRelay()).url);
  vi.stubEnv("RELAY_API_KEY", `${ADMIN_KEY}\n`);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await new Relay().me()).toMatchObject({ kind: "operator" });
});
