// On PostgreSQL one account's work can wait for a lock for seconds. Nobody else may wait with it.

import { describe, expect, test } from "vitest";
import { ENDPOINTS, EVENTS, times } from "../api/helpers.ts";
import { addEndpoint, pendingFallsTo } from "../delivery/harness.ts";
import { count } from "../durability/rows.ts";
import { drained, publishText, setUp } from "../options/transaction-harness.ts";
import { ACCOUNT, databases } from "../support/relay.ts";
import { waitFor } from "../support/wait.ts";
import { addBystander, BYSTANDER, outlasts } from "./harness.ts";

const LOCK_LANE = `begin; select from relay.lanes where account = '${ACCOUNT}' for update`;

describe.runIf(databases.includes("postgres"))("while an account waits for a lock", () => {
  test("others publish, also those who shared its group", async () => {
    const { relay, app, receiver } = await setUp();
    const serve = await addBystander(relay);
    await app.query(LOCK_LANE);
    const blocked = Promise.all(times(5, () => relay.publish()));
    expect(await outlasts(blocked, () => Promise.all(times(3, serve)))).toBe(true);
    await app.query("commit");
    await blocked;
    await pendingFallsTo(relay, 0);
    expect(receiver.requests).toHaveLength(5);
  });

  test("others' attempts are recorded", async () => {
    const { relay, app, receiver } = await setUp();
    const serve = await addBystander(relay);
    receiver.answer("hang");
    const { id } = await relay.publish();
    await receiver.received();
    await app.query(LOCK_LANE);
    receiver.release();
    const recorded = relay.waitForDelivery({ event_id: id, status: "succeeded" });
    expect(await outlasts(recorded, serve)).toBe(true);
    await app.query("commit");
    await recorded;
    expect(receiver.requests).toHaveLength(1);
  });

  test("others' events leave the outbox", async () => {
    const { relay, app, receiver, storage } = await setUp();
    const other = await addEndpoint(relay, [], { account: BYSTANDER });
    for (const account of [ACCOUNT, BYSTANDER]) await publishText(app, account, "a", "1");
    await app.query(LOCK_LANE);
    relay.clock.advance(200);
    await other.receiver.received();
    expect(await count(storage, "outbox")).toBe(1);
    await app.query("commit");
    await drained(relay);
    expect(receiver.requests).toHaveLength(1);
  });

  test("its edits and lists leave connections for others, and for the metrics", async () => {
    const { relay, app, endpoint, storage } = await setUp();
    await app.query(`${LOCK_LANE}; lock table relay.event_types`);
    const stuck = Promise.all([
      ...times(8, () =>
        relay.request("PATCH", `${ENDPOINTS}/${endpoint.id}`, { account: ACCOUNT, body: {} }),
      ),
      ...times(8, () => relay.request("GET", "/public/v1/event_types", { account: ACCOUNT })),
    ]);
    const waiting = "pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'";
    await waitFor("edits and lists to be stuck", async () => ((await count(storage, waiting)) ?? 0) >= 4);

    const serve = async () => {
      await relay.createEndpoint({ account: BYSTANDER, url: endpoint.url });
      expect((await relay.request("GET", EVENTS, { account: BYSTANDER })).status).toBe(200);
      expect((await relay.request("GET", "/metrics")).text).toContain("relay_backlog_deliveries 0");
    };
    expect(await outlasts(stuck, serve)).toBe(true);
    await app.query("commit");
    expect((await stuck).map((answer) => answer.status)).toEqual(Array(16).fill(200));
  });
});
