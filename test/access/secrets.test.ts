import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ENDPOINTS } from "../api/helpers.ts";
import { startReceiver } from "../support/receiver.ts";
import { ACCOUNT, ADMIN_KEY, databases, ENCRYPTION_KEY, PUBLISH_KEY } from "../support/relay.ts";
import { allRows, KEYS, type Key, SIGN_IN, startAccess } from "./harness.ts";

test.each(databases)("no key, secret or token is stored or logged in clear on %s", async (database) => {
  const relay = await startAccess({ database, env: { RELAY_LOG_LEVEL: "trace" } });
  const { url } = await startReceiver(200, 410);
  await relay.putMember("ana", { role: "owner" });
  const key = await relay.createKey("ana");
  const rotated = await relay.ok<Key>("POST", `${KEYS}/${key.id}/rotate`, { body: { mode: "grace" } });
  const endpoint = await relay.subscribe(key.secret, { url });
  const signing = await relay.ok<Key>("POST", `${ENDPOINTS}/${endpoint.id}/secret/rotate`);
  const own = "a receiver's secret from before Relay";
  await relay.createEndpoint({ url, event_types: ["unused"], profile: "relay", secret: own });
  const unusedLink = await relay.link({ operator: true });
  const usedLink = await relay.link({ account: ACCOUNT, member: "ana" });
  const { token } = await relay.ok<{ token: string }>("POST", SIGN_IN, { body: { token: usedLink } });
  for (const status of ["succeeded", "failed"] as const) {
    await relay.waitForDelivery({ event_id: (await relay.publish()).id, status });
  }

  const tokens = [key.secret, rotated.secret, unusedLink, usedLink, token];
  for (const secret of [...tokens, PUBLISH_KEY]) {
    await relay.request("GET", `${ENDPOINTS}/${secret}?key=${secret}`, { key: secret });
    await relay.request("POST", ENDPOINTS, { key: secret, body: `{"secret":"${secret}` });
  }

  const signingSecrets = [endpoint.secret, signing.secret].map((secret) => secret.slice("whsec_".length));
  const needles = [
    ...[...tokens.map((each) => each.slice(4, -6)), ...signingSecrets],
    ...[own, ADMIN_KEY, PUBLISH_KEY, ENCRYPTION_KEY],
  ].map((text) => Buffer.from(text));
  needles.push(...signingSecrets.map((secret) => Buffer.from(secret, "base64")));
  const forms = needles.flatMap((bytes) => [bytes, bytes.toString("hex"), bytes.toString("base64url")]);

  const places = [Buffer.from((await allRows(relay)).join("\n"))];
  const readFiles = () => {
    const { env } = relay.storage;
    if (!("RELAY_DATA_DIR" in env)) return [];
    const files = readdirSync(env.RELAY_DATA_DIR).filter((name) => name.startsWith("relay.db"));
    return [Buffer.concat(files.map((name) => readFileSync(join(env.RELAY_DATA_DIR, name))))];
  };
  // Before stopping for the write-ahead log, and after for what was moved out of it.
  places.push(...readFiles());
  await relay.stop();
  places.push(...readFiles(), Buffer.from(JSON.stringify(relay.logs)));

  for (const place of places) {
    expect(place.includes(endpoint.id), "the search finds what is there").toBe(true);
    expect(forms.filter((form) => place.includes(form)).map(String)).toEqual([]);
  }
});
