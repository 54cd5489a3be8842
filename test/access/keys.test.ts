import { describe, expect, test } from "vitest";
import { DAY, HOUR, SECOND } from "../../src/rules/duration.ts";
import { ENDPOINTS, expectRefusal, times } from "../api/helpers.ts";
import type { Page } from "../support/api.ts";
import { ACCOUNT, ADMIN_KEY, databases } from "../support/relay.ts";
import { ACCOUNTS, KEYS, type Key, ME, startAccess } from "./harness.ts";

describe.each(databases)("API keys on %s", (database) => {
  test("members manage their own; owners and admins rotate and revoke others', reading no more", async () => {
    const relay = await startAccess({ database });
    const join = async (member: string, role: string, modules: string[]) => {
      await relay.putMember(member, { role, modules });
      const key = await relay.signIn({ account: ACCOUNT, member });
      const body = { member, scopes: ["webhooks:write", "*:read"] };
      return { member, key, id: (await relay.ok<Key>("POST", KEYS, { key, body })).id };
    };
    const owner = await join("ana", "owner", ["*"]);
    const admin = await join("bo", "admin", ["invoice"]);
    const plain = await join("cy", "member", ["invoice"]);
    type Person = typeof owner;
    const list = async ({ key }: Person) => (await relay.ok<Page<Key>>("GET", KEYS, { key })).data;
    const rotate = ({ key }: Person, { id }: { id: string }) =>
      relay.request("POST", `${KEYS}/${id}/rotate`, { key, body: { mode: "grace" } });
    const revoke = ({ key }: Person, { id }: Person) => relay.request("DELETE", `${KEYS}/${id}`, { key });

    expect(await list(plain)).toMatchObject([{ id: plain.id }]);
    expect(await list(admin)).toMatchObject([{ id: plain.id }, { id: admin.id }, { id: owner.id }]);
    expect(JSON.stringify(await list(owner))).not.toContain("rly_");
    const body = { member: "ana", scopes: ["*:read"] };
    expectRefusal(
      await relay.request("POST", KEYS, { key: admin.key, body }),
      "permission_missing",
      "member",
    );
    expectRefusal(await relay.request("POST", KEYS, { body }), "invalid_request", "Relay-Account");
    for (const [scopes, param] of [
      [[], "scopes"],
      [null, "scopes"],
      [["invoice:write"], "scopes.0"],
    ] as const) {
      const refused = await relay.request("POST", KEYS, { key: owner.key, body: { ...body, scopes } });
      expectRefusal(refused, "invalid_request", param);
    }

    expectRefusal(await rotate(plain, admin), "resource_not_found");
    expectRefusal(await revoke(plain, admin), "resource_not_found");
    expectRefusal(await rotate(admin, owner), "permission_missing", null, "reads modules");
    const narrow = await relay.createKey("ana", ["invoice:read"]);
    const allowed = [rotate(plain, plain), rotate(admin, plain), rotate(admin, narrow), rotate(owner, admin)];
    expect((await Promise.all(allowed)).map(({ status }) => status)).toEqual([200, 200, 200, 200]);
    expect((await revoke(admin, owner)).status).toBe(200);
    await relay.putMember("bo", { role: "member" });
    expectRefusal(await revoke(admin, plain), "resource_not_found");
  });

  test("grace keeps each old secret for 24 hours; stop_now ends them all and disables its endpoints", async () => {
    const relay = await startAccess({ database });
    await relay.putMember("ana");
    const first = await relay.createKey("ana");
    const rotate = (mode: string) => relay.ok<Key>("POST", `${KEYS}/${first.id}/rotate`, { body: { mode } });
    const statuses = (...keys: Key[]) => Promise.all(keys.map(({ secret }) => relay.statusOf(secret)));
    const running = await relay.subscribe(first.secret);
    const paused = await relay.subscribe(first.secret, { status: "disabled" });
    const another = await relay.subscribe((await relay.createKey("ana")).secret);
    const reasons = () =>
      Promise.all(
        [running, paused, another].map(async ({ id }) => (await relay.endpoint(id)).disabled_reason),
      );

    const second = await rotate("grace");
    expect(second).toMatchObject({ id: first.id, hint: second.secret.slice(-4), affected_endpoints: [] });
    relay.clock.advance(HOUR);
    const third = await rotate("grace");
    relay.clock.advance(DAY - HOUR - 1);
    expect(await statuses(first, second, third)).toEqual([200, 200, 200]);
    relay.clock.advance(1);
    expect(await statuses(first, second, third)).toEqual([401, 200, 200]);
    expect(await reasons()).toEqual([null, "manual", null]);

    const fourth = await rotate("stop_now");
    expect(fourth).toMatchObject({ id: first.id, affected_endpoints: [running.id, paused.id] });
    expect(await statuses(second, third, fourth)).toEqual([401, 401, 200]);
    expect(await reasons()).toEqual(["emergency_key_rotation", "emergency_key_rotation", null]);
  });

  test("revoking and removing name the endpoints affected, and nothing comes back with the id", async () => {
    const relay = await startAccess({ database });
    await relay.putMember("ana");
    await relay.putMember("ana", {}, "globex");
    const namesake = (await relay.createKey("ana", undefined, "globex")).secret;
    const [revoked, kept] = [await relay.createKey("ana"), await relay.createKey("ana")];
    const token = await relay.signIn({ account: ACCOUNT, member: "ana" });
    const callers = [revoked.secret, kept.secret, token, namesake];
    const ids = [];
    for (const caller of callers) ids.push((await relay.subscribe(caller)).id);
    const statuses = () => Promise.all(callers.map((caller) => relay.statusOf(caller)));

    expect(await relay.request("DELETE", `${KEYS}/${revoked.id}`)).toMatchObject({
      status: 200,
      body: { affected_endpoints: ids.slice(0, 1) },
    });
    expect(await statuses()).toEqual([401, 200, 200, 200]);
    expectRefusal(await relay.request("DELETE", `${KEYS}/${revoked.id}`), "resource_not_found");
    expect(await relay.request("DELETE", `${ACCOUNTS}/${ACCOUNT}/members/ana`)).toMatchObject({
      status: 200,
      body: { affected_endpoints: ids.slice(0, 3) },
    });
    await relay.putMember("ana");
    expect(await statuses()).toEqual([401, 401, 401, 200]);
  });

  test("a plan without the API refuses keys, not sign-ins; the header never widens a key", async () => {
    const relay = await startAccess({ database });
    await relay.putMember("ana");
    const { secret: key } = await relay.createKey("ana");
    await relay.putAccount({ api_access: false });
    expectRefusal(await relay.request("GET", ENDPOINTS, { key }), "plan_feature_unavailable");
    const token = await relay.signIn({ account: ACCOUNT, member: "ana" });
    expect(await relay.ok("GET", ME, { key: token })).toMatchObject({ api_access: false });
    await relay.putAccount({ api_access: true });
    await relay.ok("GET", ENDPOINTS, { key, account: ACCOUNT });
    for (const account of ["globex", "_relay"]) {
      expectRefusal(await relay.request("GET", ENDPOINTS, { key, account }), "permission_missing");
    }
    expectRefusal(await relay.request("GET", ENDPOINTS, { account: "" }), "invalid_request", "Relay-Account");
  });

  test("each key and sign-in has 200 requests a second, and the admin key no limit", async () => {
    const relay = await startAccess({ database });
    await relay.putMember("ana");
    const { id, secret } = await relay.createKey("ana");
    const served = async (key: string, count: number) => {
      let total = 0;
      for (let sent = 0; sent < count; sent += 10) {
        const statuses = await Promise.all(times(10, () => relay.statusOf(key)));
        total += statuses.filter((status) => status === 200).length;
      }
      return total;
    };
    expect(await served(secret, 210)).toBe(200);
    expect(await served(await relay.signIn({ account: ACCOUNT }), 210)).toBe(200);
    expect(await served(ADMIN_KEY, 210)).toBe(210);

    const rotated = await relay.ok<Key>("POST", `${KEYS}/${id}/rotate`, { body: { mode: "grace" } });
    expect(await relay.request("GET", ME, { key: rotated.secret })).toMatchObject({
      status: 429,
      headers: { "retry-after": "1" },
      body: { error: { code: "rate_limited", message: expect.stringContaining("200 requests a second") } },
    });
    relay.clock.advance(SECOND / 10);
    expect(await served(secret, 30)).toBe(20);
  });
});
