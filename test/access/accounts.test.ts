import { describe, expect, test } from "vitest";
import {
  allPages,
  BATCH,
  ENDPOINTS,
  event,
  expectRefusal,
  listed,
  times,
  UNUSED_URL,
} from "../api/helpers.ts";
import { startReceiver } from "../support/receiver.ts";
import { ACCOUNT, databases } from "../support/relay.ts";
import { ACCOUNTS, allRows, KEYS, LINKS, settledRows, startAccess } from "./harness.ts";

const ACME = `${ACCOUNTS}/${ACCOUNT}`;

describe.each(databases)("accounts on %s", (database) => {
  test("a PUT of an account or member keeps the fields that it omits", async () => {
    const relay = await startAccess({ database });
    const put = (path: string, body?: object) => relay.request("PUT", path, { body });
    expectRefusal(await relay.request("GET", ACME), "resource_not_found");
    await relay.publish();
    expect(await relay.ok("GET", ACME)).toMatchObject({ name: null, api_access: true, notify_emails: [] });

    const account = { name: "Acme", api_access: false, notify_emails: ["ops@example.com"] };
    await put(ACME, { ...account, notify_emails: [" ops@example.com "] });
    expect(await put(ACME)).toMatchObject({ status: 200, body: account });
    expect((await put(ACME, { name: null })).body).toMatchObject({ ...account, name: null });
    expectRefusal(await put(ACME, { api_access: null }), "invalid_request", "api_access");
    expectRefusal(await put(ACME, { notify_emails: ["a@b, c@d"] }), "invalid_request", "notify_emails.0");

    const ana = `${ACME}/members/ana@example.com`;
    expectRefusal(await put(ana, { role: "owner" }), "invalid_request", "email", "required");
    expectRefusal(await put(ana, { email: "ana@example.com" }), "invalid_request", "role", "required");
    expect((await put(ana, { email: "ana@example.com", role: "owner" })).body.modules).toEqual(["*"]);
    await put(ana, { modules: [] });
    expectRefusal(await put(ana, { modules: null }), "invalid_request", "modules");
    expect((await put(ana, { role: "admin" })).body).toMatchObject({
      id: "ana@example.com",
      email: "ana@example.com",
      role: "admin",
      modules: [],
    });

    await relay.putMember("zed");
    await relay.putMember("bo", {}, "globex");
    expectRefusal(await put(`${ACCOUNTS}/initech/members/x`, {}), "invalid_request", "email");
    const paged = async (path: string) =>
      (await allPages<{ id: string }>(relay, path, 1)).flatMap((page) => page.data.map(({ id }) => id));
    expect(await paged(`${ACME}/members`)).toEqual(["zed", "ana@example.com"]);
    expect(await paged(ACCOUNTS)).toEqual(["globex", ACCOUNT]);
    expectRefusal(await relay.request("DELETE", `${ACME}/members/bo`), "resource_not_found");
  });

  test("erasure leaves no row of the account and every row of another, and frees the id", async () => {
    const relay = await startAccess({ database });
    const [good, bad] = [await startReceiver(), await startReceiver(500)];
    const fill = async (account: string) => {
      await relay.putMember("ana", {}, account);
      const { secret } = await relay.createKey("ana", undefined, account);
      const token = await relay.signIn({ account });
      await relay.link({ account, member: "ana" });
      const endpoints = [
        await relay.subscribe(secret, { url: good.url, event_types: ["invoice.*"] }),
        await relay.subscribe(token, { url: bad.url, event_types: ["invoice.*"] }),
      ];
      await relay.publish({ account, idempotency_key: "once" });
      for (const { id } of endpoints) await relay.waitForDelivery({ endpoint_id: id, attempts: 1 });
      return { secret, token, endpoints };
    };
    await fill("globex");
    const before = await settledRows(relay);
    const { secret, token, endpoints } = await fill(ACCOUNT);
    await relay.ok("POST", BATCH, { body: { events: times(600, () => event({ type: "unheard" })) } });
    await relay.ok("DELETE", `${ENDPOINTS}/${endpoints[0]?.id}`);

    expect((await relay.request("DELETE", ACME)).status).toBe(204);
    expect((await settledRows(relay)).filter((row) => !row.includes("account.erased"))).toEqual(before);
    expect((await allRows(relay)).filter((row) => row.includes(`"${ACCOUNT}"`))).toEqual([]);
    expectRefusal(await relay.request("DELETE", ACME), "resource_not_found");

    await relay.putMember("ana");
    expect([await relay.statusOf(secret), await relay.statusOf(token)]).toEqual([401, 401]);
    await relay.createEndpoint({ url: good.url });
    const again = await relay.publish({ idempotency_key: "once" });
    expect(again).toMatchObject({ duplicate: false, deliveries: 1 });
    await relay.waitForDelivery({ event_id: again.id, status: "succeeded" });
  });

  test("a write that races an erasure lands before it, or in a new account", async () => {
    const relay = await startAccess({ database });
    for (let round = 0; round < 15; round++) {
      await relay.putAccount({});
      await Promise.all([
        relay.ok("DELETE", ACME),
        ...times(3, async () => {
          await relay.putAccount({ name: "Acme" });
          await relay.createEndpoint({ url: UNUSED_URL });
          await relay.putMember("ana");
        }),
      ]);
      const orphans = (table: string) =>
        `select id from ${table} where account not in (select id from accounts)`;
      expect(await relay.query(`${orphans("endpoints")} union all ${orphans("members")}`)).toEqual([]);
    }
  });

  test("_relay has endpoints, but no members, keys or links", async () => {
    const relay = await startAccess({ database });
    const account = "_relay";
    const { id } = await relay.createEndpoint({ account, url: UNUSED_URL });
    expect(await listed(relay, ENDPOINTS, account)).toEqual([id]);
    const member = { body: { email: "ana@example.com", role: "owner" } };
    expectRefusal(
      await relay.request("PUT", `${ACCOUNTS}/_relay/members/ana`, member),
      "invalid_request",
      "id",
    );
    expectRefusal(await relay.request("POST", LINKS, { body: { account } }), "invalid_request", "account");
    const key = { account, body: { member: "ana", scopes: ["*:read"] } };
    expectRefusal(await relay.request("POST", KEYS, key), "resource_not_found", "member");
  });
});
