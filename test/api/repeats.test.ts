import { describe, expect, test } from "vitest";
import { KEYED_ROUTES } from "../../src/client/transport.ts";
import type { Route } from "../../src/contract/route.ts";
import { ROUTES } from "../../src/contract/routes.ts";
import { DAY, MINUTE } from "../../src/rules/duration.ts";
import { ACCOUNTS, type AccessRelay, allRows, KEYS, LINKS, startAccess } from "../access/harness.ts";
import { count } from "../durability/rows.ts";
import { whileTimePasses } from "../notices/harness.ts";
import type { Api, RequestOptions } from "../support/api.ts";
import { startReceiver } from "../support/receiver.ts";
import { ACCOUNT, databases, ENCRYPTION_KEY, startRelay } from "../support/relay.ts";
import { ENDPOINTS, expectRefusal, times, UNUSED_URL } from "./helpers.ts";

const NEW_ENDPOINT = { url: UNUSED_URL, event_types: ["unused"] };

const post = (relay: Api, path: string, key: string, options: RequestOptions = {}) =>
  relay.request("POST", path, { account: ACCOUNT, ...options, headers: { "Idempotency-Key": key } });

/** A call to each route that would act twice, and the rows that show how often it has. */
async function calls(relay: AccessRelay) {
  const receiver = await startReceiver();
  const { id } = await relay.createEndpoint({ url: receiver.url });
  await relay.publish();
  const delivery = await relay.waitForDelivery({ status: "succeeded" });
  await relay.putMember("ana");
  const key = await relay.createKey("ana");
  const resends =
    "(select retry_number from queue union all select retry_number from deliveries) as each where retry_number > 0";
  return [
    { path: ENDPOINTS, body: NEW_ENDPOINT, rows: "endpoints" },
    { path: `${ENDPOINTS}/${id}/deliveries/${delivery.id}/retry`, rows: resends },
    { path: `${ENDPOINTS}/${id}/secret/rotate` },
    { path: "/public/v1/replays", body: { dry_run: true }, rows: "replays" },
    { path: KEYS, body: { member: "ana", scopes: ["*:read"] }, rows: "api_keys" },
    { path: `${KEYS}/${key.id}/rotate`, body: { mode: "grace" }, rows: "key_secrets" },
    { path: LINKS, body: { account: ACCOUNT }, rows: "sign_ins" },
    { path: `/admin/v1/events/${delivery.event_id}/cancel`, rows: "audit_log" },
  ];
}

describe.each(databases)("Idempotency-Key on %s", (database) => {
  test("each call acts once and answers the same, at once or later, on any node, with no secret stored", async () => {
    const relay = await startAccess({ database });
    const { storage, clock } = relay;
    const other = database === "postgres" ? await startRelay({ storage, clock }) : relay;
    const all = await calls(relay);
    expect(all).toHaveLength([...KEYED_ROUTES].filter((route) => route.startsWith("POST")).length);

    for (const { path, body, rows } of all) {
      const before = rows && (await count(relay, rows));
      const answers = await Promise.all(times(6, (n) => post(n % 2 ? relay : other, path, path, { body })));
      clock.advance(MINUTE);
      answers.push(await post(other, path, path, { body }));
      const [first] = answers;
      expect(first?.status, first?.text).toBeLessThan(300);
      expect(new Set(answers.map(({ status, text }) => `${status} ${text}`)).size, path).toBe(1);

      if (rows) expect(await count(relay, rows), path).toBe(Number(before) + 1);
      else expect(await relay.ok("GET", path.replace("/rotate", ""))).toEqual({ secret: first?.body.secret });
      const [, secret] = /(?:whsec|rly|rll)_([^"]+)/.exec(first?.text ?? "") ?? [];
      if (secret) expect((await allRows(relay)).join()).not.toContain(secret);
    }
  });

  test("a key is its caller's own, is for one request, and lasts 24 hours", async () => {
    const relay = await startAccess({ database });
    await relay.putMember("ana");
    const [ana, twin] = [await relay.createKey("ana"), await relay.createKey("ana")];
    const create = async (options: RequestOptions = {}) =>
      (await post(relay, ENDPOINTS, "one", { body: NEW_ENDPOINT, ...options })).body.id;
    const ids = [await create(), await create({ account: "globex" })];
    for (const { secret } of [ana, twin]) ids.push(await create({ key: secret }));
    expect(new Set(ids).size).toBe(4);

    const changed = await post(relay, ENDPOINTS, "one", { body: { ...NEW_ENDPOINT, ordered: true } });
    expectRefusal(changed, "conflict", "Idempotency-Key", "another request");
    expectRefusal(await post(relay, "/public/v1/replays", "one"), "conflict", "Idempotency-Key");
    expectRefusal(await post(relay, "/public/v1/replays", "é"), "invalid_request", "Idempotency-Key");

    relay.clock.advance(DAY - 1);
    expect(await create({ body: { event_types: ["unused"], url: UNUSED_URL } })).toBe(ids[0]);
    relay.clock.advance(1);
    expect(ids).not.toContain(await create());
    await whileTimePasses(relay, "the purge", async () => (await count(relay, "keyed_calls")) === 1);
    await relay.ok("DELETE", `${ACCOUNTS}/${ACCOUNT}`);
    expect(await count(relay, "keyed_calls")).toBe(0);
  });

  test("a refusal leaves the key free, and a repeat needs the rights but not the state of the first call", async () => {
    const relay = await startAccess({ database });
    await relay.putMember("ana");
    const { secret: key } = await relay.createKey("ana");
    const { id } = await relay.createEndpoint({ ...NEW_ENDPOINT, status: "disabled" });
    const setStatus = (status: string) => relay.ok("PATCH", `${ENDPOINTS}/${id}`, { body: { status } });
    const replay = () => post(relay, "/public/v1/replays", "one", { key, body: { endpoint_id: id } });
    expectRefusal(await replay(), "conflict", "status");
    expectRefusal(
      await post(relay, KEYS, "two", { body: { member: "bo", scopes: ["*:read"] } }),
      "resource_not_found",
      "member",
    );
    expect(await count(relay, "keyed_calls")).toBe(0);

    await setStatus("enabled");
    const { text } = await replay();
    await setStatus("disabled");
    expect(await replay()).toMatchObject({ status: 202, text });
    await relay.putMember("ana", { modules: ["invoice"] });
    expectRefusal(await replay(), "permission_missing");
  });

  test("what is kept of a call is small, and holds no URL", async () => {
    const relay = await startAccess({ database });
    const names = times(1000, (index) => `${index}`.padEnd(200, "x"));
    await relay.putMember("ana");
    const key = await post(relay, KEYS, "a", {
      body: { member: "ana", scopes: names.map((name) => `${name}:read`) },
    });
    await post(relay, `${KEYS}/${key.body.id}/rotate`, "b", { body: { mode: "grace" } });
    await post(relay, ENDPOINTS, "c", { body: { url: UNUSED_URL, event_types: names, external_id: "1" } });
    await post(relay, ENDPOINTS, "d", { body: { ...NEW_ENDPOINT, external_id: "1" } });
    const rows = await relay.query("select * from keyed_calls");
    expect(rows).toHaveLength(4);
    expect(JSON.stringify(rows).length).toBeLessThan(4000);
    expect(JSON.stringify(rows)).not.toContain(UNUSED_URL);
  });

  test("a repeat outlasts a restart and a change of the encryption key", async () => {
    const relay = await startRelay({ database });
    const { text } = await post(relay, ENDPOINTS, "one", { body: NEW_ENDPOINT });
    await relay.stop();
    const next = Buffer.alloc(32, "next").toString("base64");
    const startWith = (keys: string) =>
      startRelay({ storage: relay.storage, env: { RELAY_ENCRYPTION_KEY: keys } });
    await (await startWith(`${next},${ENCRYPTION_KEY}`)).stop();
    expect(await post(await startWith(next), ENDPOINTS, "one", { body: NEW_ENDPOINT })).toMatchObject({
      status: 201,
      text,
    });
  });
});

test("the client sends a key on every route that takes one, but for publishing, where each event has its own", () => {
  const keyed = Object.entries<Route>(ROUTES).filter(
    ([, { headers, permission }]) => headers?.includes("Idempotency-Key") && permission !== "publish",
  );
  expect(new Set(keyed.map(([key]) => key))).toEqual(KEYED_ROUTES);
});
