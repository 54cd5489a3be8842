import { describe, expect, test } from "vitest";
import { DAY, HOUR, MINUTE, SECOND } from "../../src/rules/duration.ts";
import {
  addEndpoint,
  edit,
  eventIdOf,
  firstAttempt,
  iso,
  nextAttempt,
  pendingFallsTo,
  putProfile,
  resend,
  verifies,
} from "../delivery/harness.ts";
import { count } from "../durability/rows.ts";
import { ACCOUNT, databases, PUBLISH_KEY, startRelay } from "../support/relay.ts";
import { clientOf, replay, seedFailures } from "./harness.ts";

describe.each(databases)("on %s", (database) => {
  /** An endpoint that answers 500, with one attempt a delivery unless there is a schedule. */
  async function setUp(schedule: string[] = [], fields = {}) {
    const relay = await startRelay({ database });
    await putProfile(relay, "short", { schedule, jitter: [0, 0], disable_after: "90d" });
    const added = await addEndpoint(relay, [500], { profile: "short", ...fields });
    const client = clientOf(relay);
    const publish = async (type = "invoice.paid", account = ACCOUNT) => {
      const { id } = await relay.publish({ type, account });
      await pendingFallsTo(relay, 0);
      return id;
    };
    const keyFor = async (member: string, scopes: string[]) => {
      await client.members.put(ACCOUNT, member, { email: `${member}@example.com`, role: "member" });
      return clientOf(relay, (await client.apiKeys.create({ member, scopes })).secret);
    };
    return { relay, client, publish, keyFor, ...added };
  }

  test("resends what failed, signed afresh; a dry run and a second run send nothing", async () => {
    const { relay, client, receiver, endpoint, publish } = await setUp();
    const failed = [await publish(), await publish()];
    receiver.answer(200);
    await publish();
    await addEndpoint(relay, [500], { profile: "short", account: "other" });
    await publish("invoice.paid", "other");
    relay.clock.advance(HOUR);

    const counted = await replay(client, { dry_run: true });
    expect(counted).toMatchObject({ state: "done", dry_run: true, matched: 2, queued: 0 });
    expect(await relay.deliveries()).toHaveLength(4);

    receiver.answer("hang");
    const first = await replay(client, { endpoint_id: endpoint.id, status: "failed", since: "48h" });
    expect([first.state, first.matched, first.queued, first.skipped]).toEqual(["done", 2, 2, {}]);
    const resent = (await receiver.received(5)).slice(3);
    expect(resent.map(eventIdOf).sort()).toEqual(failed);
    for (const request of resent)
      expect(verifies("standard", request, endpoint.secret, relay.clock.now())).toBe(true);
    expect(await replay(client)).toMatchObject({ matched: 0, queued: 0 });

    receiver.release();
    await pendingFallsTo(relay, 0);
    expect(await replay(client)).toMatchObject({ matched: 0, queued: 0 });
    expect(await relay.deliveries({ event_id: `${failed[0]}` })).toMatchObject([
      { status: "succeeded", retry_number: 1 },
      { status: "failed", retry_number: 0, attempts: 1 },
    ]);
  });

  test("selects by status, type and endpoint, and only each event's latest delivery", async () => {
    const { relay, client, receiver, endpoint, publish } = await setUp();
    const failsTwice = await firstAttempt(relay);
    const recovers = await firstAttempt(relay);
    await resend(relay, failsTwice);
    await pendingFallsTo(relay, 0);
    receiver.answer(200);
    await resend(relay, recovers);
    await addEndpoint(relay, [200]);
    await publish("user.created");
    relay.clock.advance(SECOND);

    const matched = async (body: object) => (await replay(client, { ...body, dry_run: true })).matched;
    expect(await matched({})).toBe(1);
    expect(await matched({ status: "succeeded" })).toBe(3);
    expect(await matched({ status: "succeeded", endpoint_id: endpoint.id })).toBe(2);
    expect(await matched({ status: "succeeded", event_type: "invoice.paid" })).toBe(1);
    expect(await matched({ status: ["failed", "failed"] })).toBe(1);

    expect(await replay(client, { status: ["succeeded", "failed", "pending"] })).toMatchObject({ queued: 4 });
    await pendingFallsTo(relay, 0);
    const history = await relay.deliveries({ event_id: failsTwice.event_id });
    expect(history.map((delivery) => delivery.retry_number)).toEqual([2, 1, 0]);
  });

  test("since and until select by when a delivery ended", async () => {
    const { relay, client } = await setUp(["3d"]);
    await nextAttempt(relay, await firstAttempt(relay));
    const ended = relay.clock.now();
    relay.clock.advance(HOUR);

    const cases = [
      [{ since: "2h" }, 1],
      [{ since: "30m" }, 0],
      [{ until: "30m" }, 1],
      [{ until: "2h" }, 0],
      [{ since: "4d", until: "2d" }, 0],
      [{ since: iso(ended), until: iso(ended) }, 1],
      [{ since: iso(ended + 1) }, 0],
      [{ until: iso(ended - 1) }, 0],
      [{ since: iso(ended + 2 * HOUR - MINUTE).replace("Z", "+02:00"), until: iso(ended + DAY) }, 1],
    ] as const;
    for (const [span, matched] of cases)
      expect(await replay(client, { ...span, dry_run: true }), JSON.stringify(span)).toMatchObject({
        matched,
      });
  });

  test("pending brings the next attempt forward, selecting by the last one", async () => {
    const { relay, client, receiver } = await setUp(["1d", "1d"]);
    const older = await firstAttempt(relay);
    relay.clock.advance(2 * HOUR);
    const newer = await firstAttempt(relay);
    relay.clock.advance(MINUTE);
    receiver.answer("hang");

    expect(await replay(client)).toMatchObject({ matched: 0 });
    expect(await replay(client, { status: "pending", dry_run: true })).toMatchObject({ matched: 2 });
    expect(await replay(client, { status: "pending", since: "1h" })).toMatchObject({ matched: 1, queued: 1 });
    expect((await receiver.received(3)).slice(2).map(eventIdOf)).toEqual([newer.event_id]);
    expect(await client.deliveries.get(older.id)).toEqual(older);

    const rest = await replay(client, { status: "pending" });
    expect(rest).toMatchObject({ matched: 2, queued: 1, skipped: { already_due: 1 } });
    await receiver.received(4);
    receiver.release();
    await pendingFallsTo(relay, 0);
    expect(await relay.deliveries()).toMatchObject(
      [newer, older].map(({ id }) => ({ id, status: "succeeded", attempts: 2 })),
    );
  });

  test("a named endpoint that is disabled is a 409; otherwise its deliveries are skipped", async () => {
    const { relay, client, receiver, endpoint, publish } = await setUp();
    await publish();
    receiver.answer("hang");
    await relay.publish();
    await receiver.received(2);
    await edit(relay, endpoint, { status: "disabled" });

    const refusal = { status: 409, code: "conflict", param: "status" };
    await expect(replay(client, { endpoint_id: endpoint.id })).rejects.toMatchObject(refusal);
    expect(await replay(client)).toMatchObject({ matched: 1, queued: 0, skipped: { endpoint_disabled: 1 } });

    await edit(relay, endpoint, { status: "enabled" });
    expect((await replay(client, { status: "pending" })).skipped).toEqual({ endpoint_disabled: 1 });
    expect(await replay(client)).toMatchObject({ matched: 1, queued: 1 });
  });

  test("skips for the plan and for retention", async () => {
    const { relay, client } = await setUp();
    const delivery = await firstAttempt(relay);
    await client.accounts.put(ACCOUNT, { api_access: false });
    expect(await replay(client)).toMatchObject({ queued: 0, skipped: { plan_feature_unavailable: 1 } });
    await client.accounts.put(ACCOUNT, { api_access: true });

    relay.clock.advance(29 * DAY);
    await resend(relay, delivery);
    await pendingFallsTo(relay, 0);
    relay.clock.advance(2 * DAY);
    expect(await replay(client)).toMatchObject({ matched: 1, queued: 0, skipped: { event_expired: 1 } });
    relay.clock.advance(30 * DAY);
    expect(await replay(client)).toMatchObject({ matched: 0 });
  });

  test("a customer's key replays and counts only what it may", async () => {
    const { relay, client, endpoint, publish, keyFor } = await setUp();
    const invoices = await addEndpoint(relay, [500], { profile: "short", event_types: ["invoice.*"] });
    const foreign = await addEndpoint(relay, [500], { account: "other" });
    await publish("invoice.paid");
    await publish("payroll.run");
    const customer = await keyFor("ana", ["webhooks:write", "invoice:read"]);
    const reader = await keyFor("bo", ["webhooks:read", "*:read"]);

    const denied = { status: 403, code: "permission_missing" };
    const absent = { status: 404, code: "resource_not_found" };
    await expect(replay(reader)).rejects.toMatchObject(denied);
    await expect(replay(clientOf(relay, PUBLISH_KEY))).rejects.toMatchObject(denied);
    await expect(replay(customer, { endpoint_id: endpoint.id })).rejects.toMatchObject(denied);
    await expect(replay(customer, { endpoint_id: foreign.endpoint.id })).rejects.toMatchObject(absent);

    const own = await replay(customer);
    expect(own).toMatchObject({ matched: 2, queued: 1, skipped: { permission_missing: 1 } });
    await invoices.receiver.received(2);
    await expect(reader.replays.cancel(own.id)).rejects.toMatchObject(denied);

    const wider = await replay(client, { dry_run: true });
    for (const stranger of [customer, client.forAccount("other")]) {
      await expect(stranger.replays.get(wider.id)).rejects.toMatchObject(absent);
      await expect(stranger.replays.cancel(wider.id)).rejects.toMatchObject(absent);
    }
  });

  test("skips what the endpoint's subscriber no longer reads", async () => {
    const { client, endpoint, publish, keyFor } = await setUp();
    const subscriber = await keyFor("ana", ["webhooks:write", "*:read"]);
    await subscriber.endpoints.delete(endpoint.id);
    const { id } = await subscriber.endpoints.create({ url: endpoint.url, event_types: ["*"] });
    await client.endpoints.update(id, { profile: "short" });
    await publish("invoice.paid");
    await publish("payroll.run");
    await client.members.put(ACCOUNT, "ana", { modules: ["invoice"] });
    expect(await replay(client)).toMatchObject({
      matched: 2,
      queued: 1,
      skipped: { subscriber_access_lost: 1 },
    });
  });

  test("cancelling stops it, and two later replays at once share the rest", async () => {
    const size = 10_000;
    const { relay, client, receiver, endpoint } = await setUp();
    receiver.answer("hang");
    await seedFailures(relay, endpoint.id, size);
    const cancelled = await client.replays.cancel((await client.replays.create({})).id);
    expect(cancelled.state).toBe("cancelled");

    const [one, other] = await Promise.all([replay(client), replay(client)]);
    expect(await client.replays.get(cancelled.id)).toEqual(cancelled);
    expect(cancelled.queued + one.queued + other.queued).toBe(size);
    expect(await count(relay, "queue")).toBe(size);
    expect(await client.replays.cancel(one.id)).toEqual(one);
  });

  test("refuses bad requests by name, and needs an account or an endpoint", async () => {
    const { relay, endpoint } = await setUp();
    const post = (body: unknown, account?: string) =>
      relay.request("POST", "/public/v1/replays", { body, account });
    const cases = [
      [{ status: [] }, 400, "status"],
      [{ status: "dead" }, 400, "status"],
      [{ since: "yesterday" }, 400, "since"],
      [{ since: "2026-01-31T09:00:00" }, 400, "since"],
      [{ since: "1h", until: "2h" }, 400, "since"],
      [{ endpoint: endpoint.id }, 400, "endpoint"],
      [{ endpoint_id: null }, 400, "endpoint_id"],
      [{ endpoint_id: "" }, 404, "endpoint_id"],
    ] as const;
    for (const [body, status, param] of cases)
      expect(await post(body, ACCOUNT), JSON.stringify(body)).toMatchObject({
        status,
        body: { error: { param } },
      });

    expect(await post({})).toMatchObject({ status: 400, body: { error: { param: "Relay-Account" } } });
    expect(await post({ endpoint_id: endpoint.id })).toMatchObject({
      status: 202,
      body: { account: ACCOUNT },
    });
    expect(await post(undefined, ACCOUNT)).toMatchObject({ status: 202, body: { state: "running" } });
  });
});
