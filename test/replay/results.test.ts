import { describe, expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../src/rules/duration.ts";
import {
  addEndpoint,
  edit,
  eventIdOf,
  firstAttempt,
  iso,
  pendingFallsTo,
  putProfile,
} from "../delivery/harness.ts";
import { count, emptied } from "../durability/rows.ts";
import { whileTimePasses } from "../notices/harness.ts";
import { ACCOUNT, databases, startRelay } from "../support/relay.ts";
import { clientOf, replay } from "./harness.ts";

describe.each(databases)("on %s", (database) => {
  /** An endpoint that answers 500, with one attempt a delivery unless there is a schedule. */
  async function setUp(schedule: string[] = [], fields = {}) {
    const relay = await startRelay({ database });
    await putProfile(relay, "short", { schedule, jitter: [0, 0], disable_after: "90d" });
    const client = clientOf(relay);
    const resultsOf = async ({ id }: { id: string }) => (await client.replays.get(id)).results;
    return {
      relay,
      client,
      resultsOf,
      ...(await addEndpoint(relay, [500], { profile: "short", ...fields })),
    };
  }

  test("a replay counts what it queued as pending, until each succeeds or fails again", async () => {
    const { relay, client, receiver, resultsOf } = await setUp([], { max_concurrency: 1 });
    for (let n = 0; n < 3; n++) await firstAttempt(relay);
    receiver.answer(200, 500, "hang");
    const first = await replay(client);
    await expect.poll(() => resultsOf(first)).toEqual({ pending: 1, succeeded: 1, failed: 1 });
    await receiver.received(6);
    receiver.answer(200);
    receiver.release(200);
    await expect.poll(() => resultsOf(first)).toEqual({ pending: 0, succeeded: 2, failed: 1 });

    const second = await replay(client);
    await expect.poll(() => resultsOf(second)).toEqual({ pending: 0, succeeded: 1, failed: 0 });
    expect(await resultsOf(first)).toEqual({ pending: 0, succeeded: 2, failed: 1 });
    expect(await count(relay, "replayed")).toBe(0);
    await relay.query("insert into replayed values ('dlv_0', 'rpl_0')");
    relay.clock.advance(31 * DAY);
    for (const table of ["replay_results", "replayed"]) await emptied(relay, table);
  });

  test("a delivery that two replays brought forward counts in both, also when it is closed", async () => {
    const { relay, client, endpoint, resultsOf } = await setUp(["1h", "1h", "1h"]);
    const { id } = await firstAttempt(relay);
    const replays = [];
    for (const attempts of [2, 3]) {
      replays.push(await replay(client, { status: "pending" }));
      await relay.waitForDelivery({ id, attempts });
    }
    await edit(relay, endpoint, { status: "disabled" });
    await pendingFallsTo(relay, 0);
    for (const each of replays)
      expect(await resultsOf(each)).toEqual({ pending: 0, succeeded: 0, failed: 1 });
  });

  test("nothing stays pending at a deleted endpoint, or behind after an erasure", async () => {
    const { relay, client, endpoint, resultsOf } = await setUp(["1h", "1h"]);
    await firstAttempt(relay);
    const started = await replay(client, { status: "pending" });
    expect(await resultsOf(started)).toMatchObject({ pending: 1 });
    await client.endpoints.delete(endpoint.id);
    expect(await resultsOf(started)).toEqual({ pending: 0, succeeded: 0, failed: 0 });
    await client.accounts.delete(ACCOUNT);
    expect([await count(relay, "replayed"), await count(relay, "replay_results")]).toEqual([0, 0]);
  });

  test("replays are listed with their scopes, to those who read all their modules", async () => {
    const { relay, client, endpoint } = await setUp();
    await firstAttempt(relay);
    await client.members.put(ACCOUNT, "bo", { email: "bo@example.com", role: "member", modules: ["order"] });
    const { secret } = await client.apiKeys.create({ member: "bo", scopes: ["webhooks:write", "*:read"] });
    const narrow = await replay(clientOf(relay, secret));
    const scope = {
      endpoint_id: endpoint.id,
      event_type: "invoice.*",
      status: ["pending", "failed"],
    } as const;
    const wide = await replay(client, { ...scope, status: [...scope.status], since: "1h" });
    const trial = await replay(client, { dry_run: true });
    await client.forAccount("other").replays.create({});

    const now = relay.clock.now();
    expect(await client.replays.list({ limit: 1 }).all()).toMatchObject([
      { id: trial.id },
      { id: wide.id, ...scope, since: iso(now - HOUR), until: iso(now), queued: 1 },
      { id: narrow.id, endpoint_id: null, event_type: null, since: null, status: ["failed"] },
    ]);
    expect(await client.replays.list({ dry_run: false }).all()).toMatchObject([
      { id: wide.id },
      { id: narrow.id },
    ]);
    expect(await clientOf(relay, secret).replays.list().all()).toMatchObject([{ id: narrow.id }]);
  });

  test("with enable, a replay waits for what was on the wire, and sends all of the outage once", async () => {
    const { relay, client, endpoint, receiver } = await setUp();
    await putProfile(relay, "short", { schedule: [], timeout: "2m" });
    receiver.answer("hang", 410);
    const onTheWire = await relay.publish();
    await receiver.received();
    const refused = await relay.publish();
    await expect.poll(() => relay.endpoint(endpoint.id)).toMatchObject({ disabled_reason: "gone" });
    const missed = await relay.publish();
    receiver.answer(200);

    const scope = { endpoint_id: endpoint.id, since: "1h", enable: true };
    expect(await replay(client, { ...scope, status: "missed", dry_run: true })).toMatchObject({
      matched: 1,
      skipped: {},
    });
    expect(await relay.endpoint(endpoint.id)).toMatchObject({ status: "disabled" });
    const { id } = await client.replays.create({ ...scope, status: ["failed", "missed"] });
    expect(await relay.endpoint(endpoint.id)).toMatchObject({ status: "enabled" });
    // The account's other replays do not wait with it.
    await replay(client, { status: "succeeded" });
    relay.clock.advance(MINUTE);
    expect(await client.replays.get(id)).toMatchObject({ state: "running", queued: 0 });

    receiver.release(500);
    await whileTimePasses(
      relay,
      "the replay",
      async () => (await client.replays.get(id)).results.succeeded === 3,
    );
    expect(receiver.requests.slice(2).map(eventIdOf).sort()).toEqual([onTheWire.id, refused.id, missed.id]);
  });

  test("enable is refused without an endpoint, with an until, or for what is pending", async () => {
    const { client, endpoint } = await setUp();
    for (const scope of [
      {},
      { endpoint_id: endpoint.id, until: "1h" },
      { endpoint_id: endpoint.id, status: "pending" as const },
    ])
      await expect(client.replays.create({ ...scope, enable: true })).rejects.toMatchObject({
        param: "enable",
      });
  });
});
