import { describe, expect, test } from "vitest";
import { ACCOUNTS, KEYS, startAccess } from "../access/harness.ts";
import type { Page, RequestOptions } from "../support/api.ts";
import { startReceiver } from "../support/receiver.ts";
import { ACCOUNT, type Database, databases } from "../support/relay.ts";
import { ENDPOINTS, UNUSED_URL } from "./helpers.ts";

async function start(database: Database) {
  const relay = await startAccess({ database });
  /** The ids in a list, oldest first, fetched one to a page so that the cursor is tried too. */
  async function find(path: string, query: Record<string, string>, options?: RequestOptions) {
    const ids: string[] = [];
    for (let cursor: string | null = ""; cursor !== null; ) {
      const params = new URLSearchParams({ ...query, limit: "1", ...(cursor && { cursor }) });
      const page: Page<{ id: string }> = await relay.ok("GET", `${path}?${params}`, options);
      ids.unshift(...page.data.map(({ id }) => id));
      cursor = page.next_cursor;
    }
    return ids;
  }
  return Object.assign(relay, { find });
}

describe.each(databases)("on %s", (database) => {
  test("accounts are found by part of the id or name, in any case and alphabet, and no character is special", async () => {
    const relay = await start(database);
    const names = { "Acme-1": null, a2: "ÉCOLE Müller", a3: "Москва", a4: "100% (a_b) [x]\\", a5: "acme" };
    for (const [id, name] of Object.entries(names)) await relay.putAccount({ name }, id);

    const expected = {
      " aCME ": ["Acme-1", "a5"],
      "école MÜ": ["a2"],
      МОСК: ["a3"],
      "%": ["a4"],
      _: ["a4"],
      "(a_b) [x]\\": ["a4"],
      "a.": [],
      "": Object.keys(names),
    };
    for (const [search, ids] of Object.entries(expected))
      expect(await relay.find(ACCOUNTS, { search }), search).toEqual(ids);
    expect(await relay.find(ACCOUNTS, { search: "ACME", whole: "true" })).toEqual(["a5"]);
    expect(await relay.find(ACCOUNTS, { search: "москва", whole: "true" })).toEqual(["a3"]);
  });

  test("keys are found by name, member, id and hint, among those that the caller sees", async () => {
    const relay = await start(database);
    for (const member of ["ana.reis", "bo"]) await relay.putMember(member);
    const body = { member: "ana.reis", name: "Billing sync", scopes: ["webhooks:read"] };
    const { id, hint } = await relay.ok<{ id: string; hint: string }>("POST", KEYS, {
      account: ACCOUNT,
      body,
    });
    await relay.createKey("bo");
    for (const search of ["BILLING s", "ana.", id, hint])
      expect(await relay.find(KEYS, { search })).toEqual([id]);

    const key = await relay.signIn({ account: ACCOUNT, member: "bo" });
    expect(await relay.find(KEYS, { search: "billing" }, { key })).toEqual([]);
  });

  test("a member is offered only themselves for a new key, and a whole account everyone", async () => {
    const relay = await start(database);
    await relay.putMember("ana", { role: "owner" });
    await relay.putMember("bo");
    await relay.putMember("cy", {}, "other");
    const offered = async (who: object) =>
      relay.find("/public/v1/members", {}, { key: await relay.signIn({ account: ACCOUNT, ...who }) });
    expect(await offered({})).toEqual(["ana", "bo"]);
    expect(await offered({ member: "ana" })).toEqual(["ana"]);
  });

  test("endpoints are listed by status and search", async () => {
    const relay = await start(database);
    const add = async (fields: object) => (await relay.createEndpoint({ url: UNUSED_URL, ...fields })).id;
    const shop = await add({ url: `${UNUSED_URL}/Shop`, event_types: ["order.*"] });
    const old = await add({ description: "The old SHOP", status: "disabled" });
    const foreign = await add({ account: "shopify", external_id: "crm-7" });

    const own = { account: ACCOUNT };
    expect(await relay.find(ENDPOINTS, { status: "disabled" })).toEqual([old]);
    expect(await relay.find(ENDPOINTS, { search: "shop" })).toEqual([shop, old, foreign]);
    expect(await relay.find(ENDPOINTS, { search: "shop", status: "enabled" }, own)).toEqual([shop]);
    expect(await relay.find(ENDPOINTS, { search: "acme" }, own)).toEqual([]);
    expect(await relay.find(ENDPOINTS, { search: "order.*" })).toEqual([shop]);
    expect(await relay.find(ENDPOINTS, { search: "CRM-" })).toEqual([foreign]);
    expect(await relay.find(ENDPOINTS, { search: old })).toEqual([old]);
  });

  test("a search does not find what is hidden of a URL", async () => {
    const relay = await start(database);
    await relay.putMember("bo", { modules: ["invoice"] });
    const url = `${UNUSED_URL}?token=s3cret`;
    const hidden = await relay.createEndpoint({ url, event_types: ["payroll.*"] });
    const seen = await relay.createEndpoint({ url, event_types: ["invoice.*"] });
    const key = await relay.signIn({ account: ACCOUNT, member: "bo" });
    expect(await relay.find(ENDPOINTS, { search: "s3c" }, { key })).toEqual([seen.id]);
    expect(await relay.find(ENDPOINTS, { search: "127.0.0.1" }, { key })).toEqual([hidden.id, seen.id]);
  });

  test("an endpoint says what is withheld from it, before any event is", async () => {
    const relay = await start(database);
    const withheld = async (id: string) => (await relay.endpoint(id)).withheld;
    await relay.putMember("ana");
    const key = await relay.createKey("ana");
    const byKey = (await relay.subscribe(key.secret, { event_types: ["invoice.*", "order.paid"] })).id;
    const byMember = (await relay.subscribe(await relay.signIn({ account: ACCOUNT, member: "ana" }))).id;
    expect([await withheld(byKey), await withheld(byMember)]).toEqual([null, null]);

    await relay.putMember("ana", { modules: ["invoice"] });
    expect(await withheld(byKey)).toEqual({ reason: "modules_missing", events: "some", modules: ["order"] });
    expect(await withheld(byMember)).toEqual({ reason: "modules_missing", events: "some", modules: ["*"] });
    await relay.putMember("ana", { modules: ["payroll"] });
    expect(await withheld(byKey)).toMatchObject({ events: "all", modules: ["invoice", "order"] });
    await relay.ok("DELETE", `${KEYS}/${key.id}`);
    expect(await withheld(byKey)).toEqual({ reason: "key_revoked", events: "all", modules: [] });
    await relay.ok("DELETE", `${ACCOUNTS}/${ACCOUNT}/members/ana`);
    expect(await withheld(byMember)).toMatchObject({ reason: "member_removed", events: "all" });

    const repaired = await relay.ok("PATCH", `${ENDPOINTS}/${byKey}`, { body: { subscriber: null } });
    expect(repaired.withheld).toBeNull();
    await relay.putAccount({ api_access: false });
    expect(await withheld(byKey)).toMatchObject({ reason: "plan_without_api", events: "all" });
  });

  test("troubled endpoints are those that someone has to put right", async () => {
    const relay = await start(database);
    const answering = async (status: number, fields = {}) =>
      (await relay.createEndpoint({ url: (await startReceiver(status)).url, ...fields })).id;
    await answering(200);
    await answering(200, { status: "disabled" });
    const [failing, gone] = [await answering(500), await answering(410)];
    for (const member of ["ana", "bo"]) await relay.putMember(member);
    const [revoked, narrowed] = [await relay.createKey("ana"), await relay.createKey("bo")];
    const orphan = await relay.subscribe(revoked.secret, { event_types: ["unused"] });
    const deprived = await relay.subscribe(narrowed.secret, { event_types: ["invoice.*", "order.*"] });
    await relay.ok("DELETE", `${KEYS}/${revoked.id}`);
    await relay.putMember("bo", { modules: ["order"] });
    await relay.publish();

    const troubled = () => relay.find(ENDPOINTS, { troubled: "true" });
    await expect.poll(troubled).toEqual([failing, gone, orphan.id, deprived.id]);
    await relay.ok("PATCH", `${ENDPOINTS}/${deprived.id}`, { body: { event_types: ["order.*"] } });
    expect(await troubled()).toEqual([failing, gone, orphan.id]);
  });
});
