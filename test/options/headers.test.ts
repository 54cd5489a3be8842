import { expect, test } from "vitest";
import { DELIVERIES, ENDPOINTS, expectRefusal, UNUSED_URL } from "../api/helpers.ts";
import { startReceiver } from "../support/receiver.ts";
import { databases, startRelay } from "../support/relay.ts";

const TOKEN = "token-of-the-gateway";
const headers = { Authorization: `Bearer ${TOKEN}` };

test.each(databases)(
  "headers are sent, survive a rotation and are shown nowhere, on %s",
  async (database) => {
    const relay = await startRelay({ database, env: { RELAY_LOG_LEVEL: "debug" } });
    const receiver = await startReceiver(500, 200);
    const created = await relay.createEndpoint({
      url: receiver.url,
      headers: { Authorization: ` Bearer ${TOKEN}\n` },
    });
    const path = `${ENDPOINTS}/${created.id}`;
    expect(created.header_names).toEqual(["Authorization"]);

    await relay.publish();
    const delivery = await relay.waitForDelivery({ attempts: 1 });
    const rotated = await relay.request("POST", `${path}/secret/rotate`);
    relay.clock.advance(6000);
    await relay.waitForDelivery({ status: "succeeded" });
    const tested = await relay.request("POST", `${path}/test`);
    expect(receiver.requests.map((request) => request.headers.authorization)).toEqual(
      Array(3).fill(headers.Authorization),
    );

    const reads = [ENDPOINTS, path, `${path}/secret`, DELIVERIES, `${DELIVERIES}/${delivery.id}/attempts`];
    const answers = await Promise.all(reads.map((each) => relay.request("GET", each)));
    expect(answers.map(({ status }) => status)).toEqual(reads.map(() => 200));
    const rows = [await relay.query("select * from endpoints"), await relay.query("select * from lanes")];
    expect(JSON.stringify([created, rotated, tested, answers, rows, relay.logs])).not.toContain(TOKEN);

    await relay.request("PATCH", path, { body: { headers: { "X-Tenant": "7" } } });
    await relay.publish();
    const replaced = (await receiver.received(4))[3]?.headers;
    expect([replaced?.authorization, replaced?.["x-tenant"]]).toEqual([undefined, "7"]);
    expect((await relay.request("GET", `${path}/secret`)).body).toEqual({ secret: rotated.body.secret });
  },
);

test("headers do not follow a URL to another origin", async () => {
  const [relay, first, second] = await Promise.all([startRelay(), startReceiver(), startReceiver()]);
  const { id } = await relay.createEndpoint({ url: first.url, headers });
  const patch = (body: object) => relay.request("PATCH", `${ENDPOINTS}/${id}`, { body });

  for (const url of [second.url, first.url.replace("http", "https"), `http://[::1]:${first.port}`])
    expectRefusal(await patch({ url }), "invalid_request", "headers", "another origin");
  expect((await patch({ url: `${first.url}/v2?a=1` })).body.header_names).toEqual(["Authorization"]);
  expect((await patch({ url: second.url, headers })).status).toBe(200);
  expect((await patch({ url: first.url, headers: null })).body.header_names).toEqual([]);
  expect((await patch({ url: second.url })).status).toBe(200);
  await relay.publish();
  expect((await second.received())[0].headers.authorization).toBeUndefined();
});

test("reserved names and broken values are refused, without quoting a value", async () => {
  const relay = await startRelay();
  const refuses = async (given: unknown, param: string, words: string) => {
    const body = { url: UNUSED_URL, event_types: ["*"], headers: given };
    const answer = await relay.request("POST", ENDPOINTS, { account: "acme", body });
    expectRefusal(answer, "invalid_request", param, words);
    expect(answer.text).not.toContain(TOKEN);
  };
  for (const name of ["Host", "content-length", "Transfer-Encoding", "WEBHOOK-ID", "Relay-Signature"])
    await refuses({ [name]: TOKEN }, `headers.${name}`, "is set by Relay");
  await refuses({ "X Key": TOKEN }, "headers.X Key", "not a header name");
  await refuses({ "X-Key": TOKEN, "x-key": TOKEN }, "headers.x-key", "twice");
  await refuses({ "X-Key": `${TOKEN}\r\nX-Other: 1` }, "headers.X-Key", "printable ASCII");
  await refuses({ "X-Key": TOKEN.repeat(400) }, "headers", "6,000");
  await refuses([TOKEN], "headers", "an object");
});

test("User-Agent and Content-Type replace Relay's own, in any letter case", async () => {
  const [relay, receiver] = [await startRelay(), await startReceiver()];
  const sent: string[] = [];
  receiver.answer((_, { req }) => {
    sent.push(...req.rawHeaders);
    return 200;
  });
  await relay.createEndpoint({
    url: receiver.url,
    headers: { "user-agent": "Acme/2", "CONTENT-TYPE": "text/plain" },
  });
  await relay.publish();
  const [{ headers }] = await receiver.received();
  expect(headers).toMatchObject({ "user-agent": "Acme/2", "content-type": "text/plain" });
  expect(sent.filter((name) => /^(user-agent|content-type)$/i.test(name))).toHaveLength(2);
});
