import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { WebhookAsymmetric } from "standardwebhooks";
import { expect, test } from "vitest";
import { verify } from "../../src/client/verify.ts";
import { generateSecret } from "../../src/wire/secret.ts";
import { ENDPOINTS, expectRefusal, PROFILES, UNUSED_URL } from "../api/helpers.ts";
import { type Received, startReceiver } from "../support/receiver.ts";
import { databases, startRelay } from "../support/relay.ts";
import { temporaryFolder } from "../support/storage.ts";

/** What DER puts before the 32 bytes of an Ed25519 public key, in base64. */
const DER_PREFIX = "MCowBQYDK2VwAyEA";

function opensslAccepts(publicKey: string, { headers, text }: Received): boolean {
  const cwd = temporaryFolder();
  writeFileSync(join(cwd, "key"), publicKey.replace("whpk_", DER_PREFIX), "base64");
  writeFileSync(
    join(cwd, "signature"),
    /v1a,(\S+)/.exec(headers["webhook-signature"] ?? "")?.[1] ?? "",
    "base64",
  );
  writeFileSync(join(cwd, "signed"), `${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${text}`);
  const command = "pkeyutl -verify -pubin -keyform DER -inkey key -rawin -in signed -sigfile signature";
  return spawnSync("openssl", command.split(" "), { cwd }).status === 0;
}

test.each(databases)("Ed25519 signs, rotates and shows only its public key, on %s", async (database) => {
  const [relay, receiver] = await Promise.all([startRelay({ database }), startReceiver()]);
  const created = await relay.createEndpoint({ url: receiver.url, signing: "ed25519" });
  const path = `${ENDPOINTS}/${created.id}`;
  const key = String(created.public_key);
  const deliver = async () => {
    const count = receiver.requests.length;
    await relay.publish({ data: { name: "Zoë" } });
    return (await receiver.received(count + 1))[count] as Received;
  };
  const dataOf = ({ body, headers }: Received, publicKey: string) =>
    verify(body, headers, publicKey, { now: relay.clock.now() }).data;

  expect(key).toMatch(/^whpk_[\w+/]{43}=$/);
  expect(created).not.toHaveProperty("secret");
  expect((await relay.request("GET", `${path}/secret`)).body).toEqual({ public_key: key });
  const first = await deliver();
  expect(dataOf(first, key)).toEqual({ name: "Zoë" });
  expect(opensslAccepts(key, first)).toBe(true);
  expect(opensslAccepts(key, { ...first, text: `${first.text} ` })).toBe(false);

  const rotated = await relay.request("POST", `${path}/secret/rotate`, { body: { overlap: "2s" } });
  expect(Object.keys(rotated.body)).toEqual(["public_key", "signs_from", "overlap_ends_at"]);
  const next = String(rotated.body.public_key);
  const during = await deliver();
  const byReference = (endpointId: string, publicKey: string) =>
    new WebhookAsymmetric(endpointId, [publicKey]).verify(during.text, during.headers);
  for (const each of [key, next]) {
    expect(dataOf(during, each)).toEqual({ name: "Zoë" });
    expect(byReference(created.id, each)).toMatchObject({ data: { name: "Zoë" } });
  }
  expect(() => byReference("ep_other", key)).toThrow("No matching signature");
  const chosen = await relay.request("POST", `${path}/secret/rotate`, { body: { secret: generateSecret() } });
  expectRefusal(chosen, "invalid_request", "secret");
  relay.clock.advance(2000);
  const after = await deliver();
  expect(opensslAccepts(next, after)).toBe(true);
  expect(() => dataOf(after, key)).toThrow(/No signature matches/);

  const shown = [
    created,
    await relay.request("GET", ENDPOINTS),
    await relay.query("select * from endpoints"),
  ];
  expect(JSON.stringify([shown, relay.logs])).not.toContain("whsk_");
});

test("signing is fixed at creation, and Ed25519 stays with the standard format", async () => {
  const relay = await startRelay();
  const fields = { url: UNUSED_URL, event_types: ["*"], signing: "ed25519" };
  const create = (more: object) =>
    relay.request("POST", ENDPOINTS, { account: "acme", body: { ...fields, ...more } });
  expectRefusal(await create({ profile: "relay" }), "invalid_request", "signing", "standard format");
  expectRefusal(await create({ secret: generateSecret() }), "invalid_request", "secret");
  expectRefusal(await create({ signing: "rsa" }), "invalid_request", "signing", "hmac, ed25519");

  await relay.request("PUT", `${PROFILES}/own`, { body: {} });
  const { id } = await relay.createEndpoint({ ...fields, profile: "own" });
  const patch = (body: object) => relay.request("PATCH", `${ENDPOINTS}/${id}`, { body });
  expectRefusal(await patch({ signing: "hmac" }), "invalid_request", "signing");
  expectRefusal(await patch({ profile: "relay" }), "conflict", "profile", "standard format");
  for (const body of [{ format: "relay" }, { extends: "relay" }])
    expectRefusal(await relay.request("PUT", `${PROFILES}/own`, { body }), "conflict", "format");
});
