import { describe, expect, test } from "vitest";
import { inboxName } from "../../src/cli/listen/inbox.ts";
import { DAY, HOUR, SECOND } from "../../src/rules/duration.ts";
import { ACCOUNTS, startAccess } from "../access/harness.ts";
import {
  DELIVERIES,
  ENDPOINTS,
  expectRefusal,
  PUBLISH,
  rawEvent,
  times,
  UNUSED_URL,
} from "../api/helpers.ts";
import { connect } from "../incidents/harness.ts";
import { newMail, operatorEventTypes, setUp, whileTimePasses } from "../notices/harness.ts";
import { ACCOUNT, ADMIN_KEY, databases, PUBLISH_KEY, startRelay, type TestRelay } from "../support/relay.ts";
import { patch, tryCreate } from "./harness.ts";
import { pollerOf, publishEach } from "./poller.ts";

async function addPolled(relay: TestRelay, fields: object = {}) {
  const endpoint = await relay.createEndpoint({ kind: "poll", ...fields });
  return { endpoint, ...pollerOf(relay, endpoint) };
}

/** Oldest first. */
async function statuses(relay: TestRelay) {
  return (await relay.deliveries()).reverse().map(({ status, error }) => error ?? status);
}

describe.each(databases)("on %s", (database) => {
  test("events come oldest first, and again until a cursor acknowledges them", async () => {
    const relay = await startRelay({ database });
    const { endpoint, ask, poll } = await addPolled(relay);
    expect(endpoint).toMatchObject({ kind: "poll", url: null, ordered: true });
    const empty = await poll();
    const raw = await relay.request("POST", PUBLISH, { body: rawEvent("[9007199254740993, 1.10]") });
    await publishEach(relay, 2, 3);

    const { id, created_at } = raw.body;
    expect((await ask({ limit: 1, cursor: empty.cursor })).text).toContain(
      `{"data":[{"id":"${id}","type":"invoice.paid","timestamp":"${created_at}","data":[9007199254740993, 1.10]}],`,
    );
    const first = await poll({ limit: 2 });
    expect(await statuses(relay)).toEqual(["pending", "pending", "pending"]);
    const second = await poll({ cursor: first.cursor });
    expect([second.got, await statuses(relay)]).toEqual([[3], ["succeeded", "succeeded", "pending"]]);
    expect(await poll({ cursor: first.cursor })).toEqual(second);
    expect(await poll({ cursor: second.cursor })).toEqual({ got: [], cursor: second.cursor });
    expect((await poll()).got).toEqual([]);
    expect((await connect(relay).stats()).totals.succeeded).toBe(3);
  });

  test("a page ends at about 512 KiB, and its cursor covers only what it holds", async () => {
    const relay = await startRelay({ database });
    const { poll } = await addPolled(relay);
    await publishEach(relay, ...[200_000, 200_000, 900_000].map((length, n) => `${n}`.repeat(length)));
    const { got, cursor } = await poll();
    expect([got.length, (await poll({ cursor })).got]).toEqual([2, ["2".repeat(900_000)]]);
  });

  test("a cursor from before a restore acknowledges nothing that nobody has seen", async () => {
    const relay = await startRelay({ database });
    const { poll } = await addPolled(relay);
    await publishEach(relay, 1, 2);
    const { cursor } = await poll();
    await relay.query("delete from queue");
    await relay.query("update lanes set turn = 0");
    await publishEach(relay, "new");
    expect((await poll({ cursor })).got).toEqual(["new"]);
  });

  test("a pause holds events, a cancelled one is left out, and a resend and a replay join the back", async () => {
    const relay = await startRelay({ database });
    const { deliveries, replays, service } = connect(relay).forAccount(ACCOUNT);
    const { endpoint, poll } = await addPolled(relay, { status: "disabled" });
    await publishEach(relay, "missed");
    await patch(relay, endpoint, { status: "enabled" });
    await publishEach(relay, 1, 2, 3);
    const { cursor } = await poll({ limit: 2 });
    const [, second, first] = (await deliveries.list()).data;
    if (!first || !second) throw new Error("Deliveries are missing");
    expect(await deliveries.cancel(second.id)).toMatchObject({ on_the_wire: true });

    await patch(relay, endpoint, { paused: true });
    expect((await poll({ cursor })).got).toEqual([]);
    expect(await statuses(relay)).toEqual(["succeeded", "cancelled", "pending"]);
    await patch(relay, endpoint, { paused: false });
    await service.put({ paused: true });
    expect((await poll()).got).toEqual([]);
    await service.put({ paused: false });

    await deliveries.resend(first);
    const { id } = await replays.create({ endpoint_id: endpoint.id, status: "missed", since: "1h" });
    await replays.wait(id);
    const last = await poll({ cursor });
    expect(last.got).toEqual([3, 1, "missed"]);
    await poll({ cursor: last.cursor });
    expect((await replays.get(id)).results).toEqual({ pending: 0, succeeded: 1, failed: 0 });
  });

  test("what the subscriber or the plan no longer allows is closed, not handed out", async () => {
    const relay = await startAccess({ database });
    await relay.putMember("ana");
    const { secret: key } = await relay.createKey("ana");
    const { ask, poll } = pollerOf(relay, await relay.subscribe(key, { kind: "poll", url: null }));
    for (const type of ["invoice.paid", "order.paid", "invoice.paid"])
      await relay.publish({ type, data: type });
    await relay.putMember("ana", { modules: ["invoice"] });
    const first = await poll();
    const second = await poll({ cursor: first.cursor });
    expect([first.got, second.got]).toEqual([["invoice.paid"], ["invoice.paid"]]);

    await relay.putAccount({ api_access: false });
    expectRefusal(await ask(), "plan_feature_unavailable");
    expect(await statuses(relay)).toEqual(["succeeded", "subscriber_access_lost", "plan_without_api"]);
  });

  test("an endpoint that nobody polls fails, is warned and is disabled, and a replay recovers it", async () => {
    const { relay, smtp } = await setUp(database);
    const { endpoint, ask, poll } = await addPolled(relay);
    const idle = await addPolled(relay, { event_types: ["other"] });
    const becomes = (what: string, look: (now: Record<string, unknown>) => unknown) =>
      whileTimePasses(relay, what, async () => look(await relay.endpoint(endpoint.id)));
    await publishEach(relay, 1, 2);
    relay.clock.advance(HOUR);
    await becomes("it to fail", (now) => now.failing_since);
    expect((await connect(relay).stats()).oldest_due_at).toBeNull();
    await poll({ cursor: (await poll({ limit: 1 })).cursor });
    expect((await relay.endpoint(endpoint.id)).failing_since).toBeNull();

    relay.clock.advance(HOUR);
    await becomes("it to fail again", (now) => now.failing_since);
    relay.clock.advance(DAY);
    await whileTimePasses(relay, "the warning", async () => (await operatorEventTypes(relay)).length > 0);
    expect((await newMail(relay, smtp))[0]?.text).toContain(`poll endpoint ${endpoint.id}`);
    relay.clock.advance(2 * DAY);
    await becomes("it to be disabled", (now) => now.disabled_reason === "failing");
    await whileTimePasses(
      relay,
      "its closure",
      async () => (await statuses(relay))[1] === "endpoint_disabled",
    );
    expectRefusal(await ask(), "conflict", "status", "disabled");
    expect(await relay.endpoint(idle.endpoint.id)).toMatchObject({ status: "enabled", failing_since: null });

    await connect(relay).replays.create({ endpoint_id: endpoint.id, enable: true });
    expect(await whileTimePasses(relay, "the replay", async () => (await poll()).got[0])).toBe(2);
  });

  test("one that relay listen has left behind is disabled without a notice", async () => {
    const { relay, smtp } = await setUp(database);
    const { endpoint } = await addPolled(relay, { external_id: inboxName("secret", new URL(UNUSED_URL)) });
    await publishEach(relay, 1);
    relay.clock.advance(HOUR);
    await whileTimePasses(relay, "it to fail", async () => (await relay.endpoint(endpoint.id)).failing_since);
    relay.clock.advance(3 * DAY);
    await whileTimePasses(
      relay,
      "its closure",
      async () => (await statuses(relay))[0] === "endpoint_disabled",
    );
    expect([await operatorEventTypes(relay), await newMail(relay, smtp)]).toEqual([[], []]);
  });

  test("a spell of failures also ends when nothing is left to collect", async () => {
    const relay = await startRelay({ database });
    const { endpoint } = await addPolled(relay);
    const isFailing = async () => (await relay.endpoint(endpoint.id)).failing_since !== null;
    const { id } = await relay.publish();
    relay.clock.advance(HOUR);
    await whileTimePasses(relay, "it to fail", isFailing);
    await connect(relay).events.cancel(id);
    await whileTimePasses(relay, "it to be well", async () => !(await isFailing()));
  });

  test("it shows in lists and searches, also to a caller who lacks its modules, and goes with its account", async () => {
    const relay = await startAccess({ database });
    const { endpoint, poll } = await addPolled(relay, { description: "warehouse" });
    await relay.createEndpoint({ url: UNUSED_URL, template: ["{{id}}"], event_types: ["other"] });
    await publishEach(relay, 1);
    await poll({ cursor: (await poll()).cursor });
    await relay.putMember("ana");
    const { secret: key } = await relay.createKey("ana", ["webhooks:read", "invoice:read"]);
    const paths = [
      `${ENDPOINTS}?search=ware`,
      "/public/v1/search?q=ware",
      "/public/v1/stats",
      "/public/v1/audit_log",
      DELIVERIES,
    ];
    for (const path of paths) expect((await relay.request("GET", path, { key })).text).toContain(endpoint.id);

    await relay.ok("DELETE", `${ACCOUNTS}/${ACCOUNT}`);
    expect(
      await relay.query("select endpoint_id from endpoint_options union all select endpoint_id from lanes"),
    ).toEqual([]);
  });
});

test("only the endpoint's own secret opens it, through a rotation's overlap", async () => {
  const relay = await startRelay();
  const { endpoint, ask } = await addPolled(relay);
  const [sibling, pushed] = [await addPolled(relay), await relay.createEndpoint({ url: UNUSED_URL })];
  expectRefusal(await ask({}, sibling.endpoint.secret), "unauthorized");
  expectRefusal(await pollerOf(relay, pushed).ask(), "unauthorized");
  for (const key of [ADMIN_KEY, PUBLISH_KEY, ""]) expectRefusal(await ask({}, key), "unauthorized");
  for (const spoiled of [`${endpoint.secret}\nx`, `${endpoint.secret}”`]) {
    await expect(
      Promise.resolve(connect(relay).endpoints.poll(endpoint.id, { secret: spoiled })),
    ).rejects.toMatchObject({
      code: "unauthorized",
      message: expect.not.stringContaining("whsec_"),
    });
  }
  expectRefusal(await pollerOf(relay, { ...endpoint, id: "%00" }).ask(), "unauthorized");

  const { secret } = await connect(relay).endpoints.rotateSecret(endpoint.id, { overlap: "10s" });
  expect([(await ask()).status, (await ask({}, secret)).status]).toEqual([200, 200]);
  relay.clock.advance(10 * SECOND);
  expect([(await ask()).status, (await ask({}, secret)).status]).toEqual([401, 200]);
});

test("a key that takes the secret becomes the subscriber, so revoking it stops the events", async () => {
  const relay = await startAccess({});
  const { endpoint } = await addPolled(relay, { external_id: inboxName("secret", new URL(UNUSED_URL)) });
  await relay.putMember("ana");
  const key = await relay.createKey("ana");
  const { endpoints } = connect(relay, key.secret);
  await expect(endpoints.secret(endpoint.id)).rejects.toThrow("only to its subscriber");
  const { secret = "" } = await endpoints.rotateSecret(endpoint.id);
  expect(await endpoints.secret(endpoint.id)).toEqual({ secret });

  await connect(relay).apiKeys.revoke(key.id);
  await publishEach(relay, 1);
  expect((await pollerOf(relay, { ...endpoint, secret }).poll()).got).toEqual([]);
  expect(await statuses(relay)).toEqual(["subscriber_access_lost"]);
  // Passing for an inbox of relay listen does not keep that quiet.
  expect(await operatorEventTypes(relay)).toEqual(["endpoint.access_lost"]);

  // Neither an edit nor the rotation that repairs the endpoint lets the revoked key's holder back in.
  const { secret: heir } = await relay.createKey("ana");
  await patch(relay, endpoint, { event_types: ["invoice.*"] }, heir);
  for (const api_access of [false, true]) {
    await relay.putAccount({ api_access });
    expectRefusal(await patch(relay, endpoint, { subscriber: null }), "conflict", "subscriber", "Rotate");
  }
  expect((await relay.endpoint(endpoint.id)).withheld).toMatchObject({ reason: "key_revoked" });
  const { secret: next = "" } = await connect(relay, heir).endpoints.rotateSecret(endpoint.id);
  await publishEach(relay, 2);
  expectRefusal(await pollerOf(relay, { ...endpoint, secret }).ask(), "unauthorized");
  expect((await pollerOf(relay, { ...endpoint, secret: next }).poll()).got).toEqual([2]);
});

test("a poll that is still closing a long backlog does not say that nothing is left", async () => {
  const relay = await startAccess({});
  await relay.putMember("ana");
  const { ask, poll } = pollerOf(
    relay,
    await relay.subscribe((await relay.createKey("ana")).secret, { kind: "poll", url: null }),
  );
  const batch = times(1000, () => ({ account: ACCOUNT, type: "order.paid", data: 0 }));
  for (let batches = 0; batches < 6; batches++) await connect(relay).events.publishBatch(batch);
  await publishEach(relay, "last");
  await relay.putMember("ana", { modules: ["invoice"] });
  expectRefusal(await ask(), "rate_limited", null, "Poll again");
  expect((await poll()).got).toEqual(["last"]);
});

test("what does not apply to polling, and a bad poll, are refused", async () => {
  const relay = await startRelay();
  const { endpoint, ask, poll } = await addPolled(relay);
  const auth = { type: "basic", username: "a", password: "b" };
  for (const [field, value] of Object.entries({
    url: UNUSED_URL,
    auth,
    template: {},
    rate_limit: 1,
    ordered: false,
  })) {
    expectRefusal(
      await tryCreate(relay, { kind: "poll", [field]: value }),
      "invalid_request",
      field,
      "poll endpoint",
    );
    expectRefusal(
      await patch(relay, endpoint, { [field]: value }),
      "invalid_request",
      field,
      "poll endpoint",
    );
  }
  expectRefusal(await tryCreate(relay, { kind: "poll", signing: "ed25519" }), "invalid_request", "signing");
  expectRefusal(
    await tryCreate(relay, { kind: "poll", profile: "relay", secret: "short" }),
    "invalid_request",
    "secret",
  );
  expectRefusal(await relay.request("POST", `${ENDPOINTS}/${endpoint.id}/test`), "conflict", null, "no URL");

  await publishEach(relay, 1);
  const foreign = (await (await addPolled(relay)).poll()).cursor;
  const { cursor } = await poll();
  for (const bad of [foreign, cursor.slice(0, -1), `9${cursor}`, "evt_1"])
    expectRefusal(await ask({ cursor: bad }), "invalid_request", "cursor", "of this endpoint");
  for (const wait of [26, -1, "1m", "soon", true])
    expectRefusal(await ask({ wait }), "invalid_request", "wait", "0 to 25");
  const inUrl = `${ENDPOINTS}/${endpoint.id}/poll?cursor=${cursor}`;
  expectRefusal(
    await relay.request("POST", inUrl, { key: endpoint.secret }),
    "invalid_request",
    "cursor",
    "in the JSON body",
  );
  expectRefusal(await ask({ typo: 1 }), "invalid_request", "typo");
  expectRefusal(await ask({ limit: 251 }), "invalid_request", "limit");
  expect((await poll({ cursor: null, wait: "5s" })).got).toEqual([1]);
});
