import { describe, expect, test } from "vitest";
import { DELIVERIES, ENDPOINTS, EVENTS, expectRefusal, UNUSED_URL } from "../api/helpers.ts";
import type { Page } from "../support/api.ts";
import { startReceiver } from "../support/receiver.ts";
import { ACCOUNT, ADMIN_KEY, databases } from "../support/relay.ts";
import { ACCOUNTS, CATALOG, KEYS, startAccess } from "./harness.ts";

const TYPES = "/public/v1/event_types";

describe.each(databases)("modules on %s", (database) => {
  test("the catalog gives a type its module, which is fixed on the event at publish", async () => {
    const relay = await startAccess({ database });
    const type = "orders/eu/created";
    const publish = async () => (await relay.publish({ type })).id;
    const first = await publish();
    const body = '{"module":"sales","description":"New","example":{"n":1.10},"schema":{"type":"object"}}';
    const put = await relay.request("PUT", `${CATALOG}/${type}`, { body });
    expect(put.body).toMatchObject({ type, module: "sales", description: "New", schema: { type: "object" } });
    expect((await relay.request("GET", TYPES)).text).toContain('"example":{"n":1.10}');
    const second = await publish();
    await relay.ok("DELETE", `${CATALOG}/${encodeURIComponent(type)}`);
    const modules = [first, second, await publish()].map(
      async (id) => (await relay.ok("GET", `${EVENTS}/${id}`)).module,
    );
    expect(await Promise.all(modules)).toEqual(["orders", "sales", "orders"]);

    expectRefusal(await relay.request("DELETE", `${CATALOG}/${type}`), "resource_not_found");
    expect(await relay.ok("PUT", `${CATALOG}/a:b`)).toMatchObject({ module: "a", example: null });
    expectRefusal(await relay.request("PUT", `${CATALOG}/a.*`), "invalid_request", "type");
    const wildcard = { body: { module: "*" } };
    expectRefusal(await relay.request("PUT", `${CATALOG}/a`, wildcard), "invalid_request", "module");
  });

  test("what is outside a caller's modules is in no list, and 404 by id", async () => {
    const relay = await startAccess({ database });
    const endpoint = await relay.createEndpoint({ url: (await startReceiver(200, 500, 200, 500)).url });
    const deliveries = [];
    for (const type of ["invoice.paid", "invoice.sent", "order.paid", "order.sent"]) {
      await relay.ok("PUT", `${CATALOG}/${type}`);
      const { id } = await relay.publish({ type });
      deliveries.push(await relay.waitForDelivery({ event_id: id, attempts: 1 }));
    }
    await relay.putMember("ana");
    await relay.putMember("bo");
    const key = async (member: string, ...scopes: string[]) =>
      (await relay.createKey(member, ["webhooks:read", ...scopes])).secret;
    const callers = [
      [await key("ana", "invoice:read"), ["invoice.sent", "invoice.paid"]],
      [await key("bo", "*:read"), ["invoice.sent", "invoice.paid"]],
      [await relay.signIn({ account: ACCOUNT, member: "bo" }), ["invoice.sent", "invoice.paid"]],
      [await key("bo", "order:read"), []],
      [await key("ana"), []],
    ] as [string, string[]][];
    await relay.putMember("bo", { modules: ["invoice"] });

    for (const [key, types] of callers) {
      for (const path of [EVENTS, TYPES, DELIVERIES, `${ENDPOINTS}/${endpoint.id}/deliveries`]) {
        const page = await relay.ok<Page<Record<string, string>>>("GET", `${path}?limit=2`, { key });
        expect([page.data.map((item) => item.type ?? item.event_type), page.has_more]).toEqual([
          types,
          false,
        ]);
      }
      for (const { id, event_id, event_type, status } of deliveries) {
        const isVisible = types.includes(String(event_type));
        for (const path of [`${EVENTS}/${event_id}`, `${DELIVERIES}/${id}`, `${DELIVERIES}/${id}/attempts`]) {
          expect(await relay.statusOf(key, path), path).toBe(isVisible ? 200 : 404);
        }
        for (const path of [
          `${EVENTS}?type=${event_type}`,
          `${DELIVERIES}?event_id=${event_id}&status=${status}`,
        ]) {
          expect((await relay.ok("GET", path, { key })).data, path).toHaveLength(isVisible ? 1 : 0);
        }
      }
    }
  });

  test("an endpoint needs every module that its types reach, before and after an edit", async () => {
    const relay = await startAccess({ database });
    await relay.ok("PUT", `${CATALOG}/invoice.tax.filed`, { body: { module: "tax" } });
    await relay.ok("PUT", `${CATALOG}/credit.issued`, { body: { module: "invoice" } });
    await relay.putMember("ana");
    const { secret: key } = await relay.createKey("ana", ["webhooks:write", "invoice:read"]);
    const patch = (id: string, body: object) => relay.request("PATCH", `${ENDPOINTS}/${id}`, { key, body });
    const mine = await relay.subscribe(key, { event_types: ["invoice.paid", "credit.issued", "invoice/*"] });

    for (const [pattern, scope] of Object.entries({
      "order.paid": "order:read",
      "invoice.tax.filed": "tax:read",
      "invoice.*": "tax:read",
      "credit.*": "credit:read",
      "*": "*:read",
    })) {
      const body = { url: UNUSED_URL, event_types: ["invoice.paid", pattern] };
      const theirs = await relay.createEndpoint(body);
      for (const answer of [
        await relay.request("POST", ENDPOINTS, { key, body }),
        await patch(mine.id, body),
        await patch(theirs.id, { event_types: ["invoice.paid"] }),
      ]) {
        expectRefusal(answer, "permission_missing", null, scope);
      }
    }
    expectRefusal(await patch(mine.id, { profile: "standard" }), "permission_missing", "profile");
    expect((await patch(mine.id, { event_types: ["invoice.line.*"] })).status).toBe(200);
    await relay.ok("PUT", `${CATALOG}/invoice.line.taxed`, { body: { module: "tax" } });
    expectRefusal(await patch(mine.id, { description: "Mine" }), "permission_missing", null, "tax:read");
  });

  test("the subscriber is the key or member that last set the URL or event types", async () => {
    const relay = await startAccess({ database });
    await relay.putMember("ana");
    await relay.putMember("bo");
    const key = await relay.createKey("ana");
    const bo = await relay.signIn({ account: ACCOUNT, member: "bo" });
    const whole = await relay.signIn({ account: ACCOUNT });
    const [byKey, byBo] = [
      { type: "api_key", id: key.id },
      { type: "member", id: "bo" },
    ];
    expect((await relay.createEndpoint({ url: UNUSED_URL })).subscriber).toBeNull();
    expect((await relay.subscribe(whole)).subscriber).toBeNull();
    expect((await relay.subscribe(bo)).subscriber).toEqual(byBo);
    const { id, subscriber } = await relay.subscribe(key.secret);
    expect(subscriber).toEqual(byKey);

    const patch = (key: string, body: object) => relay.request("PATCH", `${ENDPOINTS}/${id}`, { key, body });
    for (const [caller, body, after] of [
      [bo, { description: "Billing", status: "disabled" }, byKey],
      [bo, { url: UNUSED_URL, event_types: ["*"] }, byKey],
      [ADMIN_KEY, { url: `${UNUSED_URL}/1` }, byKey],
      [whole, { event_types: ["order.*"] }, byKey],
      [bo, { url: `${UNUSED_URL}/2` }, byBo],
      [whole, { subscriber: null }, null],
      [bo, { event_types: ["invoice.*"] }, byBo],
      [ADMIN_KEY, { subscriber: null }, null],
      [key.secret, { event_types: ["*"] }, byKey],
    ] as const) {
      expect((await patch(caller, body)).body.subscriber, JSON.stringify(body)).toEqual(after);
    }
    expectRefusal(await patch(key.secret, { subscriber: null }), "permission_missing", "subscriber");
    await relay.ok("DELETE", `${KEYS}/${key.id}`);
    expect((await patch(bo, { event_types: ["*"] })).body.subscriber).toEqual(byBo);
  });

  test("a resend's refusals come in order, and fall away one by one", async () => {
    const relay = await startAccess({ database });
    const receiver = await startReceiver(200, 200, "hang");
    await relay.putMember("ana");
    await relay.putMember("bo", { modules: ["order"] });
    const { secret } = await relay.createKey("ana");
    const bo = await relay.signIn({ account: ACCOUNT, member: "bo" });
    const { id } = await relay.subscribe(secret, { url: receiver.url, event_types: ["invoice.*"] });
    const delivered = async () =>
      (await relay.waitForDelivery({ event_id: (await relay.publish()).id, status: "succeeded" })).id;
    const [delivery, other] = [await delivered(), await delivered()];
    const resend = (key: string, endpoint = id, which = delivery) =>
      relay.request("POST", `${ENDPOINTS}/${endpoint}/deliveries/${which}/retry`, { key, account: ACCOUNT });
    const patch = (body: object) => relay.ok("PATCH", `${ENDPOINTS}/${id}`, { body });
    expect((await resend(secret)).status).toBe(202);
    await receiver.received(3);
    await patch({ status: "disabled" });
    await relay.putMember("ana", { modules: [] });
    await relay.putAccount({ api_access: false });

    for (const key of [ADMIN_KEY, bo, secret]) {
      expectRefusal(await resend(key, "ep_none"), "plan_feature_unavailable");
    }
    const bare = await relay.request("POST", `${ENDPOINTS}/${id}/deliveries/${delivery}/retry`);
    expectRefusal(bare, "plan_feature_unavailable");
    await relay.putAccount({ api_access: true });
    expectRefusal(await resend(bo, "ep_none"), "resource_not_found", null, "endpoint");
    expectRefusal(await resend(bo, id, "dlv_none"), "permission_missing", null, "invoice:read");
    await patch({ event_types: ["order.*"] });
    expectRefusal(await resend(bo), "resource_not_found", null, "delivery");
    await relay.ok("PUT", `${ACCOUNTS}/${ACCOUNT}/members/bo`, { body: { modules: ["*"] } });
    expectRefusal(await resend(bo), "conflict", "status");
    await patch({ status: "enabled" });
    expectRefusal(await resend(bo), "conflict", null, "subscriber");
    await relay.putMember("ana", { modules: ["invoice"] });
    expectRefusal(await resend(bo), "conflict", null, "pending");
    expect((await resend(bo, id, other)).status).toBe(202);
  });
});
