// "Who changed this URL?"

import { describe, expect, test } from "vitest";
import type { AuditEntry, Relay } from "../../src/client/index.ts";
import { DAY } from "../../src/rules/duration.ts";
import { firstIdAt } from "../../src/rules/ids.ts";
import { LIMITS } from "../../src/rules/limits.ts";
import { allRows, LINKS, startAccess } from "../access/harness.ts";
import { ENDPOINTS, times } from "../api/helpers.ts";
import { addEndpoint, firstAttempt, iso } from "../delivery/harness.ts";
import { count } from "../durability/rows.ts";
import { whileTimePasses } from "../notices/harness.ts";
import { cli, remote, said } from "../support/cli.ts";
import { startReceiver } from "../support/receiver.ts";
import { ACCOUNT, databases } from "../support/relay.ts";
import { connect } from "./harness.ts";

type Filter = Parameters<Relay["auditLog"]["list"]>[0];

/** Oldest first. */
const logOf = async (client: Relay, filter?: Filter) => (await client.auditLog.list(filter).all()).reverse();

const told = (entries: AuditEntry[]) =>
  entries.map(({ actor, action }) => `${actor.kind} ${actor.id} ${action}`);

describe.each(databases)("on %s", (database) => {
  test("support learns who changed the URL and what came of it, and can resend but not repair", async () => {
    const relay = await startAccess({ database });
    const run = cli(remote(relay));
    await relay.putMember("ana");
    const key = await relay.createKey("ana");
    const [{ endpoint, receiver }, wrong] = [await addEndpoint(relay), await startReceiver(410)];
    await connect(relay, key.secret).endpoints.update(endpoint.id, { url: wrong.url });
    const failed = await firstAttempt(relay);

    const token = (await run("dashboard --staff Dana --role support")).stdout.trim().split("=")[1] ?? "";
    const support = connect(relay, (await connect(relay).dashboard.signIn(token)).token);
    expect(await support.me()).toMatchObject({ kind: "operator", staff: "Dana", role: "support" });
    expect(await logOf(support, { target_id: endpoint.id, action: "endpoint.updated" })).toEqual([
      {
        id: expect.stringMatching(/^aud_/),
        created_at: iso(relay.clock.now()),
        account: ACCOUNT,
        actor: { kind: "api_key", id: key.id },
        action: "endpoint.updated",
        target_id: endpoint.id,
        changes: {
          url: { from: receiver.url, to: wrong.url },
          subscriber: { from: null, to: { type: "api_key", id: key.id } },
        },
      },
    ]);
    const recovery = support.replays.create({ endpoint_id: endpoint.id, enable: true });
    await expect(recovery).rejects.toMatchObject({ status: 403, param: "enable" });

    const admin = connect(relay, await relay.signIn({ operator: true, staff: "Eli" }));
    await admin.endpoints.update(endpoint.id, { url: receiver.url, status: "enabled" });
    await admin.endpoints.secret(endpoint.id);
    await support.deliveries.resend(failed);
    await receiver.received();
    await support.dashboard.signOut();

    expect(told(await logOf(admin, { target_id: endpoint.id }))).toEqual([
      "admin_key null endpoint.created",
      `api_key ${key.id} endpoint.updated`,
      "relay null endpoint.disabled",
      "operator Eli endpoint.enabled",
      "operator Eli endpoint.updated",
      "operator Eli endpoint.secret_revealed",
    ]);
    expect(told(await logOf(admin, { actor: "Dana" }))).toEqual(
      ["sign_in.started", "delivery.resent", "sign_in.ended"].map((action) => `support Dana ${action}`),
    );
    expect(await logOf(admin, { actor: "support" })).toEqual(await logOf(admin, { actor: "Dana" }));
    expect(await run("audit list --actor relay")).toMatchObject(
      said(/relay +endpoint.disabled +ep_\w+ +acme +disabled_reason: gone\n$/),
    );
    const misplaced = await relay.request("POST", LINKS, { body: { account: ACCOUNT, role: "support" } });
    expect(misplaced).toMatchObject({ status: 400, body: { error: { param: "role" } } });
  });

  test("a refusal, a repeat, a dry run and saving the same values make no entry, and new header values do", async () => {
    const relay = await startAccess({ database });
    const client = connect(relay).forAccount(ACCOUNT);
    const { endpoint } = await addEndpoint(relay, [], { headers: { "X-Token": "one" } });
    async function save() {
      await relay.putMember("ana");
      await relay.putAccount({ name: "Acme", paused: true });
      await client.endpoints.update(endpoint.id, { url: endpoint.url, status: "disabled" });
      await client.endpoints.rotateSecret(endpoint.id, {}, { idempotencyKey: "once" });
      await client.profiles.put("quick", { timeout: "1s" });
      await client.eventTypes.put("a", { example: 1 });
    }
    await save();
    const before = await logOf(connect(relay));
    expect(before).toHaveLength(8);
    await save();
    await client.replays.create({ dry_run: true });
    await expect(client.endpoints.update(endpoint.id, { paused: true, profile: "none" })).rejects.toThrow();
    expect(await logOf(connect(relay))).toEqual(before);

    await client.endpoints.update(endpoint.id, { headers: { "X-Token": "two" } });
    expect((await logOf(client)).at(-1)?.changes).toEqual({
      header_names: { from: ["X-Token"], to: ["X-Token"] },
    });
  });

  test("a change whose entry cannot be written does not happen", async () => {
    const relay = await startAccess({ database });
    const { endpoint } = await addEndpoint(relay);
    await relay.query("alter table audit_log rename to elsewhere");
    const path = `${ENDPOINTS}/${endpoint.id}`;
    expect((await relay.request("PATCH", path, { body: { description: "New" } })).status).toBe(500);
    expect((await relay.request("GET", `${path}/secret`)).status).toBe(500);
    expect(await relay.endpoint(endpoint.id)).toMatchObject({ description: null });
  });

  test("each caller reads only the entries about what they could read anyway", async () => {
    const relay = await startAccess({ database });
    const client = connect(relay).forAccount(ACCOUNT);
    await relay.putAccount({ notify_emails: ["ops@example.com"] });
    await relay.putMember("ana", { role: "owner" });
    await relay.putMember("bo", { modules: ["order"] });
    const key = await relay.createKey("ana");
    await client.profiles.put("quick", {});
    const { url } = await startReceiver();
    const { id } = await relay.createEndpoint({
      url: `${url}/s3cret`,
      event_types: ["invoice.*"],
      filter: { amount: 4200 },
    });
    await client.deliveries.resend(await firstAttempt(relay));
    await client.endpoints.update(id, { url: `${url}/open`, event_types: ["order.*"], filter: null });
    await client.endpoints.update(id, { url: `${url}/moved` });
    const signedIn = async (who: object) => connect(relay, await relay.signIn({ account: ACCOUNT, ...who }));
    const [bo, ana, whole] = [
      await signedIn({ member: "bo" }),
      await signedIn({ member: "ana" }),
      await signedIn({}),
    ];

    const seenBy = async (reader: Relay) =>
      [
        ...new Set(
          (await logOf(reader)).map(
            ({ action, target_id }) => `${action.split(".")[0]} ${target_id?.replace(/_.*/, "")}`,
          ),
        ),
      ].sort();
    const open = ["delivery dlv", "endpoint ep"];
    const signIns = (...who: string[]) => who.flatMap((each) => [`link ${each}`, `sign_in ${each}`]);
    const managed = [...open, "api_key key", ...signIns("acme", "ana", "bo"), "member ana"];
    expect(await seenBy(connect(relay, key.secret))).toEqual(open);
    expect(await seenBy(bo)).toEqual(["endpoint ep", "member bo", ...signIns("bo")].sort());
    expect(await seenBy(ana)).toEqual(managed.sort());
    expect(await seenBy(whole)).toEqual([...managed, "member bo"].sort());
    expect(await seenBy(client)).toEqual([...managed, "member bo", "account acme"].sort());
    expect(await seenBy(connect(relay))).toContain("profile quick");
    expect(await logOf(connect(relay, await relay.signIn({ account: "other" })), { target_id: id })).toEqual(
      [],
    );

    const history = await logOf(bo, { target_id: id });
    expect(history.map(({ changes }) => changes.url?.to)).toEqual([url, url, `${url}/moved`]);
    expect(JSON.stringify(history)).not.toMatch(/s3cret|4200/);
  });

  test("an erased account leaves only the entry of its erasure, which its id finds", async () => {
    const relay = await startAccess({ database });
    await relay.subscribe(await relay.signIn({ account: ACCOUNT }), { paused: true });
    await relay.putAccount({ paused: true });
    await connect(relay).events.cancel((await relay.publish()).id);
    await connect(relay).accounts.delete(ACCOUNT);

    expect((await allRows(relay)).filter((row) => /acme|evt_|dlv_|ep_/.test(row))).toEqual([]);
    expect(await logOf(connect(relay))).toMatchObject([
      { action: "account.erased", target_id: expect.stringMatching(/^erased:/) },
    ]);
    expect(await logOf(connect(relay), { target_id: ACCOUNT })).toMatchObject([
      { action: "account.erased", target_id: ACCOUNT },
    ]);
  });

  test("entries outlast events, and go after RELAY_AUDIT_RETENTION", async () => {
    const relay = await startAccess({ database, env: { RELAY_AUDIT_RETENTION: "90d" } });
    await relay.putMember("ana");
    relay.clock.advance(89 * DAY);
    await relay.putMember("bo");
    expect(await logOf(connect(relay))).toHaveLength(2);
    const now = relay.clock.now();
    expect(await logOf(connect(relay), { since: iso(now), until: iso(now) })).toMatchObject([
      { target_id: "bo" },
    ]);
    expect(await logOf(connect(relay), { until: iso(now - 1) })).toMatchObject([{ target_id: "ana" }]);
    relay.clock.advance(2 * DAY);
    expect(await logOf(connect(relay))).toMatchObject([{ target_id: "bo" }]);
    await whileTimePasses(relay, "the purge", async () => Number(await count(relay, "audit_log")) === 1);
  });

  test("a page ends after a bounded walk, and the next goes on from there", async () => {
    const relay = await startAccess({ database });
    await relay.putMember("ana");
    relay.clock.advance(1);
    await relay.query(`with recursive numbers (n) as (select 1 union all select n + 1 from numbers where n < 5100)
      insert into audit_log select '${firstIdAt("aud", relay.clock.now())}' || (10000000000000 + n), '${ACCOUNT}',
        'delivery.resent', 'dlv_1', 'admin_key', null, 'admin_key', null, '[]', 0, '{}' from numbers`);
    const client = connect(relay).forAccount(ACCOUNT);
    expect(await client.auditLog.list({ action: "member.created" })).toMatchObject({
      data: [],
      has_more: true,
    });
    expect(await logOf(client, { action: "member.created" })).toMatchObject([{ target_id: "ana" }]);
    expect(await logOf(client, { target_id: "dlv_1", limit: 250 })).toHaveLength(5100);
  });

  test("a key's changes stop at the daily limit, and its owner can still undo them", async () => {
    const relay = await startAccess({ database });
    await relay.putMember("ana");
    const key = await relay.createKey("ana");
    const [thief, owner] = [
      connect(relay, key.secret),
      connect(relay, await relay.signIn({ account: ACCOUNT })),
    ];
    const { id } = await relay.subscribe(key.secret, {
      event_types: times(1000, (index) => `a.rather.long.type.${index}`),
    });
    const [created] = await logOf(owner, { target_id: id });
    expect(created?.changes.event_types?.to).toMatch(/^\[.{8191}…$/);

    await relay.query(`update audit_use set used = ${LIMITS.changesPerDay - 1}`);
    await thief.endpoints.update(id, { description: "Last" });
    await expect(thief.endpoints.update(id, { description: "More" })).rejects.toMatchObject({ status: 429 });
    expect(await connect(relay).endpoints.update(id, { paused: true })).toMatchObject({
      description: "Last",
    });
    await owner.apiKeys.rotate(key.id, { mode: "stop_now" });
    await relay.query(`update audit_use set used = ${2 * LIMITS.changesPerDay}`);
    await expect(owner.endpoints.rotateSecret(id)).rejects.toMatchObject({ status: 429 });
    await owner.apiKeys.revoke(key.id);

    relay.clock.advance(DAY);
    await connect(relay, await relay.signIn({ account: ACCOUNT })).endpoints.update(id, {
      description: "Next day",
    });
  });
});
