import { createHmac } from "node:crypto";
import { verify as verifyGitHub } from "@octokit/webhooks-methods";
import Stripe from "stripe";
import { Webhook } from "svix";
import { expect, test } from "vitest";
import { HOUR } from "../../src/rules/duration.ts";
import { ENDPOINTS, expectRefusal, PROFILES, PUBLISH, rawEvent, UNUSED_URL } from "../api/helpers.ts";
import { startReceiver } from "../support/receiver.ts";
import { databases, startRelay } from "../support/relay.ts";

const DATA = '{ "id": 9007199254740993, "note": "Zoë {type} {signature} $&" }';

const GITHUB = {
  signed: "{body}",
  encoding: "hex",
  headers: { "X-Hub-Signature-256": "sha256={signature}", "X-Event": "{type}" },
};

test.each(databases)("a described format passes GitHub's own verify, on %s", async (database) => {
  const [relay, receiver] = await Promise.all([startRelay({ database }), startReceiver()]);
  const profile = { format: GITHUB, envelope: false };
  expect((await relay.request("PUT", `${PROFILES}/old`, { body: profile })).body).toMatchObject(profile);
  const secret = "an old sécret";
  await relay.createEndpoint({ url: receiver.url, profile: "old", secret });

  await relay.request("POST", PUBLISH, { body: rawEvent(DATA) });
  const [{ text, headers }] = await receiver.received();
  expect(text).toBe(DATA);
  expect(headers).toMatchObject({ "x-event": "invoice.paid", "content-type": "application/json" });
  expect(headers).not.toHaveProperty("webhook-signature");
  expect(await verifyGitHub(secret, text, String(headers["x-hub-signature-256"]))).toBe(true);
});

test.each(databases)(
  "a described format signs with the old secret until the overlap ends, on %s",
  async (database) => {
    const [relay, receiver] = await Promise.all([startRelay({ database }), startReceiver()]);
    await relay.request("PUT", `${PROFILES}/old`, { body: { format: GITHUB, envelope: false } });
    const { id } = await relay.createEndpoint({ url: receiver.url, profile: "old", secret: "first" });
    const rotate = (body: object) => relay.request("POST", `${ENDPOINTS}/${id}/secret/rotate`, { body });
    const revealed = async () => (await relay.request("GET", `${ENDPOINTS}/${id}/secret`)).body;
    async function expectSignedBy(secret: string) {
      await relay.waitForDelivery({ event_id: (await relay.publish({ data: 1 })).id, attempts: 1 });
      const signature = String(receiver.requests.at(-1)?.headers["x-hub-signature-256"]);
      expect(await verifyGitHub(secret, "1", signature), secret).toBe(true);
    }

    await rotate({ secret: "never deployed" });
    const ends = new Date(relay.clock.now() + HOUR).toISOString();
    const second = { secret: "second", signs_from: ends };
    expect((await rotate({ secret: "second", overlap: "1h" })).body).toEqual({
      ...second,
      overlap_ends_at: ends,
    });
    expect(await revealed()).toEqual(second);
    relay.clock.advance(HOUR - 1);
    await expectSignedBy("first");
    relay.clock.advance(1);
    await expectSignedBy("second");
    expect(await revealed()).toEqual({ secret: "second" });

    const { body } = await rotate({ overlap: "0s" });
    expect(body.signs_from).toBe(ends);
    await expectSignedBy(String(body.secret));
    expectRefusal(await rotate({ secret: "" }), "invalid_request", "secret", "1 to 256");
  },
);

test("a described format fills every placeholder, and has the standard envelope", async () => {
  const [relay, receiver] = await Promise.all([startRelay(), startReceiver()]);
  const facts = "{timestamp}:{event_id}:{delivery_id}:{type}";
  const format = {
    signed: `${facts}:{body}`,
    encoding: "base64",
    headers: { "X-Proof": `${facts} {signature}` },
  };
  await relay.request("PUT", `${PROFILES}/old`, { body: { extends: "relay", format } });
  await relay.createEndpoint({ url: receiver.url, profile: "old", secret: "key" });
  const { id, created_at } = (await relay.request("POST", PUBLISH, { body: rawEvent(DATA) })).body;

  const delivery = await relay.waitForDelivery({ status: "succeeded" });
  const [{ text, headers }] = await receiver.received();
  expect(text).toBe(`{"id":"${id}","type":"invoice.paid","timestamp":"${created_at}","data":${DATA}}`);
  const filled = `${Math.floor(relay.clock.now() / 1000)}:${id}:${delivery.id}:invoice.paid`;
  const signature = createHmac("sha256", "key").update(`${filled}:${text}`).digest("base64");
  expect(headers["x-proof"]).toBe(`${filled} ${signature}`);
});

test("Stripe's signature can be described", async () => {
  const [relay, receiver] = await Promise.all([startRelay(), startReceiver()]);
  const format = {
    signed: "{timestamp}.{body}",
    encoding: "hex",
    headers: { "X-Proof": "t={timestamp},v1={signature}" },
  };
  await relay.request("PUT", `${PROFILES}/old`, { body: { format } });
  const { secret } = await relay.createEndpoint({ url: receiver.url, profile: "old" });
  const { id } = await relay.publish();
  const [{ body, headers }] = await receiver.received();
  expect(Stripe.webhooks.constructEvent(body, String(headers["x-proof"]), secret).id).toBe(id);
});

test("an imported secret with no envelope passes svix's verify, given all the headers", async () => {
  const [relay, receiver] = await Promise.all([startRelay(), startReceiver()]);
  const secret = `whsec_${Buffer.alloc(24, 251).toString("base64")}`;
  await relay.request("PUT", `${PROFILES}/svix`, { body: { envelope: false } });
  await relay.createEndpoint({ url: receiver.url, profile: "svix", secret });
  await relay.request("POST", PUBLISH, { body: rawEvent(DATA) });

  const [{ text, headers }] = await receiver.received();
  expect(text).toBe(DATA);
  expect(new Webhook(secret).verify(text, headers)).toEqual(JSON.parse(DATA));
  expect(() => new Webhook(secret).verify(`${text} `, headers)).toThrow(/signature/);
});

test("a format that could not work is refused, with the cause", async () => {
  const relay = await startRelay();
  const put = (change: object) =>
    relay.request("PUT", `${PROFILES}/old`, { body: { format: { ...GITHUB, ...change } } });
  for (const [change, param, words] of [
    [{ signed: "{timestamp}" }, "format.signed", "must use {body}"],
    [{ signed: "{body}{time}" }, "format.signed", "cannot use {time}"],
    [{ signed: "{event-id}.{body}" }, "format.signed", "cannot use {event-id}"],
    [{ headers: { "X-Event": "{type}" } }, "format.headers", "must use {signature}"],
    [{ headers: { "X-Proof": "{signature}{body}" } }, "format.headers", "cannot use {body}"],
    [{ headers: { Host: "{signature}" } }, "format.headers.Host", "is set by"],
    [{ encoding: "base32" }, "format", "hex or base64"],
  ] as const)
    expectRefusal(await put(change), "invalid_request", param, words);

  await put({});
  const body = { url: UNUSED_URL, event_types: ["*"], profile: "old", headers: { "x-event": "mine" } };
  expectRefusal(
    await relay.request("POST", ENDPOINTS, { account: "acme", body }),
    "invalid_request",
    "headers",
    "x-event",
  );
});

test.each(databases)(
  "a format cannot take over a header of an endpoint that uses it, on %s",
  async (database) => {
    const relay = await startRelay({ database });
    const put = (name: string, body: object) => relay.request("PUT", `${PROFILES}/${name}`, { body });
    await put("old", { format: "relay" });
    await put("heir", { extends: "old" });
    const { id } = await relay.createEndpoint({
      url: UNUSED_URL,
      profile: "heir",
      headers: { "x-event": "mine" },
    });
    expectRefusal(await put("old", { format: GITHUB }), "conflict", "format", id);
    await relay.request("PATCH", `${ENDPOINTS}/${id}`, { body: { headers: null } });
    expect((await put("old", { format: GITHUB })).status).toBe(200);
  },
);
