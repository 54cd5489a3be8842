import { describe, expect, test } from "vitest";
import { HOUR, MINUTE } from "../../src/rules/duration.ts";
import { newToken } from "../../src/rules/tokens.ts";
import { pathOf } from "../delivery/harness.ts";
import { startReceiver } from "../support/receiver.ts";
import { type Database, databases, startRelay, type TestRelay } from "../support/relay.ts";
import { listing, report, type Signer, signer } from "./github.ts";
import {
  createKey,
  expectNotice,
  type Key,
  newMail,
  operatorEventTypes,
  putMember,
  RECIPIENTS,
  recipientsOf,
  setUp,
  subscribe,
} from "./harness.ts";

const current = signer("current");
const next = signer("next");

async function setUpScanning(database: Database) {
  const github = await startReceiver(listing(current));
  const env = { RELAY_GITHUB_SECRET_SCANNING: "true", RELAY_GITHUB_KEYS_URL: github.url };
  const { relay, smtp } = await setUp(database, env);
  const key = await createKey(relay);
  return { github, relay, smtp, key, ...(await subscribe(relay, [], key)) };
}

async function works(relay: TestRelay, { secret }: Key): Promise<boolean> {
  return (await relay.request("GET", "/public/v1/webhook_endpoints", { key: secret })).status === 200;
}

describe.each(databases)("on %s", (database) => {
  test("a signed report revokes the key and stops its endpoints once, and the mail's steps bring them back", async () => {
    const { relay, smtp, key, endpoint, receiver } = await setUpScanning(database);
    const spared = await createKey(relay);
    const other = await subscribe(relay, [], spared);

    const answer = await report(relay, [newToken("api_key"), "rly_nonsense", key.secret], current);
    expect(answer).toMatchObject({
      status: 200,
      body: [{ label: "false_positive" }, { label: "false_positive" }, { label: "true_positive" }],
    });
    expect([await works(relay, key), await works(relay, spared)]).toEqual([false, true]);
    expect((await relay.endpoint(endpoint.id)).disabled_reason).toBe("emergency_key_rotation");
    expect((await relay.endpoint(other.endpoint.id)).status).toBe("enabled");
    expect((await report(relay, [key.secret], current)).body).toMatchObject([{ label: "true_positive" }]);
    const aboutEndpoint = (await newMail(relay, smtp)).filter((mail) => !mail.text.includes(key.id));
    expectNotice(aboutEndpoint, endpoint, ["found in public", "If the key was revoked, edit"]);
    expect(answer.text + JSON.stringify(relay.logs)).not.toContain(key.secret);

    const body = { event_types: ["invoice.*"], status: "enabled" };
    await relay.request("PATCH", pathOf(endpoint), { key: spared.secret, body });
    await relay.publish();
    expect(await receiver.received(1)).toHaveLength(1);
  });

  test("a report over 1 MiB that names keys twice revokes and labels each, and tells of each once", async () => {
    const { relay, smtp, key: subscriber } = await setUpScanning(database);
    await putMember(relay, "bystander", { role: "member", email: "bystander@acme.test" });
    const body = { member: "member", scopes: ["*:read"], name: "<b>CI</b>" };
    const { body: idle } = await relay.request<Key>("POST", "/public/v1/api_keys", { account: "acme", body });
    const rotation = { body: { mode: "grace" } };
    const { body: rotated } = await relay.request<Key>(
      "POST",
      `/public/v1/api_keys/${idle.id}/rotate`,
      rotation,
    );
    const lookalikes = Array.from({ length: 12_000 }, () => newToken("api_key"));
    const tokens = [idle.secret, idle.secret, ...lookalikes, rotated.secret, idle.secret, subscriber.secret];

    const answer = await report(relay, tokens, current);
    const real = new Set([idle.secret, rotated.secret, subscriber.secret]);
    expect(JSON.parse(answer.text).map(({ label }: { label: string }) => label)).toEqual(
      tokens.map((token) => (real.has(token) ? "true_positive" : "false_positive")),
    );
    for (const key of [idle, rotated, subscriber]) expect(await works(relay, key)).toBe(false);

    const mails = (await newMail(relay, smtp)).filter((mail) => mail.text.includes(idle.id));
    expect(recipientsOf(mails)).toEqual([...RECIPIENTS, "member@acme.test"].sort());
    for (const { subject, text, html } of mails) {
      expect(subject).toContain(`ends in ${rotated.secret.slice(-4)}`);
      expect([text.includes("<b>CI</b>"), html.includes("<b>")]).toEqual([true, false]);
    }
    expect(await operatorEventTypes(relay)).toEqual([
      "api_key.leaked",
      "api_key.leaked",
      "endpoint.disabled",
    ]);
  });

  test("wrong signatures and unknown key ids change nothing, and share one fetch", async () => {
    const { github, relay, smtp, key, endpoint } = await setUpScanning(database);
    const unknown = Array.from({ length: 10 }, (_, index) => ({ ...current, id: `unknown-${index}` }));
    const signers = [{ ...next, id: current.id }, ...unknown];
    const answers = await Promise.all(signers.map((each) => report(relay, [key.secret], each)));
    for (const each of signers) answers.push(await report(relay, [key.secret], each));
    const garbled = { "Github-Public-Key-Identifier": current.id, "Github-Public-Key-Signature": "!!" };
    for (const headers of [{}, garbled]) {
      const body = [{ token: key.secret }];
      answers.push(
        await relay.request("POST", "/hooks/github/secret-scanning", { key: null, body, headers }),
      );
    }

    expect(new Set(answers.map((answer) => answer.status))).toEqual(new Set([401]));
    expect(github.requests).toHaveLength(1);
    expect(await works(relay, key)).toBe(true);
    expect((await relay.endpoint(endpoint.id)).status).toBe("enabled");
    expect(await newMail(relay, smtp)).toEqual([]);
  });
});

test("an outage of the key list is a 503, a new key is learnt, and a withdrawn one is forgotten", async () => {
  const { github, relay } = await setUpScanning("sqlite");
  const statusOf = async (each: Signer) => (await report(relay, [], each)).status;
  github.answer(500, listing(current), listing(next), listing(current));

  expect([await statusOf(current), await statusOf(current)]).toEqual([503, 503]);
  relay.clock.advance(2 * MINUTE);
  expect(await statusOf(current)).toBe(200);
  relay.clock.advance(2 * MINUTE);
  expect(await statusOf(next)).toBe(200);
  relay.clock.advance(HOUR);
  expect(await statusOf(next)).toBe(401);
  expect(github.requests).toHaveLength(4);
});

test("reports are off by default", async () => {
  const github = await startReceiver(listing(current));
  const relay = await startRelay({ env: { RELAY_GITHUB_KEYS_URL: github.url } });
  expect((await report(relay, [], current)).status).toBe(404);
  expect(github.requests).toEqual([]);
});
