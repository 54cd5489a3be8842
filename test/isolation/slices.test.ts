// Work over a whole backlog goes in short steps, between which everyone else has the database.

import { describe, expect, test } from "vitest";
import { HOUR } from "../../src/rules/duration.ts";
import { LIMITS, MIB } from "../../src/rules/limits.ts";
import { UNUSED_URL } from "../api/helpers.ts";
import { addEndpoint, edit, publishMany } from "../delivery/harness.ts";
import { count, emptied } from "../durability/rows.ts";
import { seedFailures } from "../replay/harness.ts";
import { ACCOUNT, databases, startRelay } from "../support/relay.ts";
import { waitFor } from "../support/wait.ts";
import { BYSTANDER, copyEndpoint, engineInsteadOf, idAt, numbersUpTo } from "./harness.ts";

const REPLAYS = "/public/v1/replays";

describe.each(databases)("on %s", (database) => {
  /** An ordered endpoint with 2,000 retries that wait, and behind them an event that they hold up. */
  async function heldUp() {
    const relay = await startRelay({ database });
    const { endpoint, receiver } = await addEndpoint(relay, [], { ordered: true });
    const now = relay.clock.now();
    await relay.query(`${numbersUpTo(2000)}
      insert into queue (id, account, endpoint_id, event_id, event_type, module, size, retry_number, attempts,
        created_at, updated_at, epoch, turn, due_at)
      select ${idAt("dlv", now)}, '${ACCOUNT}', '${endpoint.id}', ${idAt("evt", now)}, 'a', 'a', 1, 0, 1,
        ${now}, ${now}, 0, 0, ${now + HOUR} from numbers`);
    await relay.publish();
    return { relay, endpoint, receiver };
  }

  test("switching ordered off lets go what a long queue of retries held up", async () => {
    const { relay, endpoint, receiver } = await heldUp();
    await edit(relay, endpoint, { ordered: false });
    await receiver.received(1);
    await emptied(relay, "unordered_lanes");
    expect(await count(relay, `queue where attempts = 1 and due_at > ${relay.clock.now()}`)).toBe(2000);
  });

  test("that edit moves only a slice itself, and the next node to start does the rest", async () => {
    const { relay, endpoint, receiver } = await heldUp();
    const { asRequest, close } = await engineInsteadOf(relay);
    await asRequest.updateEndpoint(endpoint.id, { ordered: false }, relay.clock.now());
    expect(await count(relay, "queue where turn = 0")).toBe(1500);
    await close();
    await startRelay({ storage: relay.storage, clock: relay.clock });
    await receiver.received(1);
  });

  test("no step of an erasure deletes more than ten endpoints, or much data", async () => {
    const relay = await startRelay({ database });
    await publishMany(relay, 4, { data: "x".repeat(MIB - 2) });
    await copyEndpoint(relay, await relay.createEndpoint({ url: UNUSED_URL }), 24);
    const { asRequest } = await engineInsteadOf(relay);
    const left = [];
    for (let more = true; more; ) {
      more = await asRequest.eraseAccount(ACCOUNT, left.length === 0);
      left.push({ endpoints: await count(relay, "endpoints"), events: await count(relay, "events") });
    }
    expect([...new Set(left.map((step) => step.endpoints))]).toEqual([15, 5, 0]);
    expect([...new Set(left.map((step) => step.events))]).toEqual([4, 3, 2, 1, 0]);
    expect([await count(relay, "accounts"), await count(relay, "deleted_endpoints")]).toEqual([0, 0]);
  });

  test("an account's replays take one turn together, and there can be only so many", async () => {
    const relay = await startRelay({ database });
    await seedFailures(relay, (await relay.createEndpoint({ url: UNUSED_URL })).id, 2000);
    await relay.createEndpoint({ url: UNUSED_URL, account: BYSTANDER });
    const start = (account: string) => relay.request("POST", REPLAYS, { account, body: { dry_run: true } });
    const { body: first } = await start(ACCOUNT);
    const [place, earlier] = ['{"endpoint_id":"","status":0,"after":""}', relay.clock.now() - HOUR];
    await relay.query(`${numbersUpTo(LIMITS.runningReplays + 100)}
      insert into replays select 'rpl_' || n, account, scope, 'running', '${place}', 0, 0, skipped, ${earlier}, ${earlier}
      from numbers, replays where id = '${first.id}'`);
    expect(await start(ACCOUNT)).toMatchObject({ status: 429, body: { error: { code: "rate_limited" } } });

    const { body: own } = await start(BYSTANDER);
    await waitFor(
      "the bystander's replay",
      async () => (await relay.request("GET", `${REPLAYS}/${own.id}`)).body.state === "done",
    );
    expect(await count(relay, "replays where matched = 0")).toBeGreaterThan(LIMITS.runningReplays / 2);
  });
});
