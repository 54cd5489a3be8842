// Values as people type and paste them, through the whole API.

import { Webhook } from "standardwebhooks";
import { describe, expect, onTestFinished, test } from "vitest";
import { ACCOUNTS, CATALOG, ME, startAccess } from "../access/harness.ts";
import { cli, remote, said } from "../support/cli.ts";
import { startDnsStub } from "../support/dns.ts";
import { startReceiver } from "../support/receiver.ts";
import { databases, startRelay } from "../support/relay.ts";
import {
  DELIVERIES,
  ENDPOINTS,
  EVENTS,
  event,
  expectRefusal,
  listed,
  PUBLISH,
  UNUSED_URL,
} from "./helpers.ts";

const IDS = ["auth0|5f7c8ec7", "ana+test@example.com", "-V1StGXR8_Z5", "_V1StGXR8", "c2VjcmV0=="];
const TYPE = "v2.account[identity].updated";

describe.each(databases)("on %s", (database) => {
  test("ids of other systems serve for accounts and members, and _relay stays reserved", async () => {
    const relay = await startAccess({ database });
    const receiver = await startReceiver();
    for (const id of IDS) {
      const inPath = encodeURIComponent(id);
      await relay.putMember(inPath, { email: "ana@example.com" }, inPath);
      const { secret: key } = await relay.createKey(id, undefined, id);
      await relay.subscribe(key, { url: receiver.url });
      const published = await relay.publish({ account: id });
      await relay.waitForDelivery({ event_id: published.id, status: "succeeded" });
      expect(await listed(relay, EVENTS, id)).toEqual([published.id]);
      const signIn = await relay.signIn({ account: id, member: id });
      expect(await relay.ok("GET", ME, { key: signIn })).toMatchObject({ account: id, member: { id } });
      await relay.ok("DELETE", `${ACCOUNTS}/${inPath}`);
    }
    const reserved = await relay.request("POST", PUBLISH, { body: event({ account: "_relay" }) });
    expectRefusal(reserved, "invalid_request", "account", "reserved");
    expectRefusal(await relay.request("PUT", `${ACCOUNTS}/_relay`), "invalid_request", "id", "reserved");
  });

  test("a type with brackets can be catalogued, subscribed to, published and listed", async () => {
    const relay = await startAccess({ database });
    const { url } = await startReceiver();
    await relay.ok("PUT", `${CATALOG}/${encodeURIComponent(TYPE)}`, {
      body: { module: "account[identity]" },
    });
    await relay.putMember("ana");
    const { secret } = await relay.createKey("ana", ["webhooks:write", "account[identity]:read"]);
    await relay.subscribe(secret, { url, event_types: [TYPE] });
    await relay.createEndpoint({ url, event_types: ["v2.account[identity].*"] });
    const { id, deliveries } = await relay.publish({ type: TYPE });
    expect(deliveries).toBe(2);
    expect(await listed(relay, `${EVENTS}?type=${TYPE}`)).toEqual([id]);
  });

  test("a filter with $or delivers either choice, and $and is refused", async () => {
    const relay = await startRelay({ database });
    const { url } = await startReceiver();
    await relay.createEndpoint({ url, filter: { $or: [{ n: 1 }, { n: 2 }] } });
    const receipts = await Promise.all([1, 2, 3].map((n) => relay.publish({ data: { n } })));
    expect(receipts.map(({ deliveries }) => deliveries)).toEqual([1, 1, 0]);
    const body = { url, event_types: ["*"], filter: { $and: [{ n: 1 }] } };
    const refused = await relay.request("POST", ENDPOINTS, { account: "acme", body });
    expectRefusal(refused, "invalid_request", "filter", '"$and"');
  });

  test.each([
    ["of 75 bytes", Buffer.alloc(75, 251).toString("base64")],
    ["without its padding", Buffer.alloc(32, 251).toString("base64")],
  ])("an imported secret %s is shown as the reference verifier takes it", async (_, base64) => {
    const [relay, receiver] = await Promise.all([startRelay({ database }), startReceiver()]);
    const created = await relay.createEndpoint({
      url: receiver.url,
      secret: `whsec_${base64.replace(/=+$/, "")}`,
    });
    const revealed = await relay.request("GET", `${ENDPOINTS}/${created.id}/secret`);
    expect([created.secret, revealed.body.secret]).toEqual([`whsec_${base64}`, `whsec_${base64}`]);
    const { id } = await relay.publish();
    const [{ text, headers }] = await receiver.received();
    expect(new Webhook(created.secret).verify(text, headers)).toMatchObject({ id });
  });
});

test("a command takes an id that starts with a dash", async () => {
  const relay = cli(remote(await startRelay()));
  for (const id of ["-V1StGXR8_Z5", "-h1StGXR8", "-y1StGXR8"]) {
    expect(await relay(`accounts set --name ${id} ${id}`)).toMatchObject(said(new RegExp(`id +${id}\n`)));
    const member = `members set ${id} --account ${id} --email ana@example.com --role owner`;
    expect(await relay(member)).toMatchObject(said(new RegExp(`id +${id}\naccount +${id}\n`)));
    expect(await relay(`accounts delete ${id} -y`)).toMatchObject(said(new RegExp(`^Deleted ${id}`)));
  }
});

test("every place that takes a time reads the common spellings, and refuses one with no zone", async () => {
  const relay = await startRelay();
  const { id } = await relay.publish();
  const replay = (field: string, time: string) =>
    relay.request("POST", "/public/v1/replays", { account: "acme", body: { [field]: time } });
  for (const time of ["2020-03-01T10:15Z", "2020-03-01T10:15:00+0100", "2020-03-01 10:15:00+01"]) {
    const inUrl = encodeURIComponent(time);
    expect(await listed(relay, `${EVENTS}?updated_after=${inUrl}`)).toEqual([id]);
    for (const path of [EVENTS, DELIVERIES, ENDPOINTS])
      expect(await listed(relay, `${path}?updated_before=${inUrl}`)).toEqual([]);
    for (const field of ["since", "until"]) expect((await replay(field, time)).status).toBe(202);
  }
  const zoneless = "2020-03-01T10:15:00";
  const listing = await relay.request("GET", `${EVENTS}?updated_after=${zoneless}`);
  expectRefusal(listing, "invalid_request", "updated_after", "with a zone");
  expectRefusal(await replay("since", zoneless), "invalid_request", "since", "with a zone");
});

test("an example that breaks its type's enforced schema is refused by path", async () => {
  const relay = await startRelay();
  const schema = { type: "object", properties: { amount: { type: "integer" } } };
  const put = (example: unknown, enforce_schema = true) =>
    relay.request("PUT", `${CATALOG}/invoice.paid`, { body: { schema, example, enforce_schema } });
  expectRefusal(await put({ amount: "42" }), "invalid_request", "example.amount", "must be integer");
  for (const answer of [await put({ amount: 42 }), await put(null), await put({ amount: "42" }, false)])
    expect(answer.status).toBe(200);
});

test.each([
  [`${UNUSED_URL}\u200b`, "U+200B"],
  [`\u202a${UNUSED_URL}`, "U+202A"],
  [`${UNUSED_URL}/a\u00a0b`, "U+00A0"],
  [`https://${UNUSED_URL}`, "twice: https://http://"],
  ["https://https://hooks.example.test/a", "twice: https://https://"],
  ["HTTPS://https//hooks.example.test/a", "twice"],
])("the URL %j is refused on any save, with %s", async (url, words) => {
  const dns = await startDnsStub();
  onTestFinished(() => dns.close());
  const relay = await startRelay({ env: { RELAY_DNS_SERVERS: dns.address } });
  const { id } = await relay.createEndpoint({ url: UNUSED_URL });
  const created = await relay.request("POST", ENDPOINTS, {
    account: "acme",
    body: { url, event_types: ["*"] },
  });
  expectRefusal(created, "invalid_url", "url", words);
  expectRefusal(
    await relay.request("PATCH", `${ENDPOINTS}/${id}`, { body: { url } }),
    "invalid_url",
    "url",
    words,
  );
});

test.each([
  ["/a|b?ids[]=1&t={x}^%2F", "/a%7Cb?ids%5B%5D=1&t=%7Bx%7D%5E%2F"],
  ["/100%?q=`\\é 5%", "/100%25?q=%60%5C%C3%A9%205%25"],
  ["/a;b=c,d:e@f!$&()*+~?x=/?y", "/a;b=c,d:e@f!$&()*+~?x=/?y"],
])("the path %s is sent as %s", async (typed, sent) => {
  const [relay, receiver] = await Promise.all([startRelay(), startReceiver()]);
  await relay.createEndpoint({ url: receiver.url + typed });
  await relay.publish();
  expect((await receiver.received())[0].path).toBe(sent);
});
