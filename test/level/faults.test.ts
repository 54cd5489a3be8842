// A fault that storage does not get over must neither spin, nor hide, nor hold up other endpoints.

import { describe, expect, test } from "vitest";
import { edit, pendingFallsTo, setUp } from "../delivery/harness.ts";
import { count } from "../durability/rows.ts";
import { addBystander, copyEndpoint } from "../isolation/harness.ts";
import { spawnRelay } from "../support/process.ts";
import { startReceiver } from "../support/receiver.ts";
import { databases, startRelay, type TestRelay } from "../support/relay.ts";
import { waitFor } from "../support/wait.ts";

async function faultIsShown(relay: TestRelay, step: string, endpoint_id: string): Promise<void> {
  await waitFor("the fault to be logged", () => relay.logs.some((line) => line.step === step));
  expect(relay.logs.find((line) => line.step === step)).toMatchObject({ level: 50, endpoint_id });
  expect((await relay.request("GET", "/metrics")).text).toMatch(
    new RegExp(`relay_lane_faults_total{step="${step}"} [1-9]`),
  );
}

describe.each(databases)("on %s", (database) => {
  test("a lane whose stored version went back goes on with the stored settings", async () => {
    const { relay, endpoint, receiver } = await setUp(database, ["hang", 200], { max_concurrency: 1 });
    await relay.publish();
    await relay.publish();
    await receiver.received(1);
    // The node hears of a version that a failover then loses.
    for (let edits = 0; edits < 3; edits++) await edit(relay, endpoint, { description: `${edits}` });
    await relay.query("update lanes set version = 0");
    receiver.release();
    await pendingFallsTo(relay, 0);

    await edit(relay, endpoint, { url: `${receiver.url}/later` });
    await relay.publish();
    expect((await receiver.received(3))[2]?.path).toBe("/later");
  });

  test("an outcome that storage always refuses is reported, and holds up nobody else's", async () => {
    const { relay, endpoint, receiver } = await setUp(database, [201]);
    const serve = await addBystander(relay);
    const [refuse, allow] =
      database === "sqlite"
        ? [
            "create trigger refuse before insert on attempts when new.response_status_code = 201 begin select raise(abort, 'no'); end",
            "drop trigger refuse",
          ]
        : [
            "alter table attempts add constraint refuse check (response_status_code <> 201)",
            "alter table attempts drop constraint refuse",
          ];
    await relay.query(refuse);
    const [{ id }] = await Promise.all([relay.publish(), serve(), serve()]);
    await faultIsShown(relay, "record", endpoint.id);
    await serve();

    await relay.query(allow);
    await relay.waitForDelivery({ event_id: id, status: "succeeded" });
    expect(receiver.requests).toHaveLength(2);
  });

  test("a lane that cannot be read is reported, and goes on when it can", async () => {
    const { relay, endpoint, receiver } = await setUp(database);
    await relay.query("alter table api_keys rename to elsewhere");
    await relay.publish();
    await faultIsShown(relay, "read", endpoint.id);
    await relay.query("alter table elsewhere rename to api_keys");
    await receiver.received(1);
  });

  test("a small node takes up thousands of due endpoints a part at a time", async () => {
    const receiver = await startReceiver();
    const seeder = await startRelay({ database });
    const { id, created_at } = await seeder.publish();
    await copyEndpoint(seeder, await seeder.createEndpoint({ url: receiver.url }), 4000, "account || n");
    await seeder.stop();
    const time = Date.parse(created_at);
    await seeder.query(
      `insert into accounts select account, null, true, '[]', account, 0, 0 from lanes where account <> 'acme'`,
    );
    await seeder.query(`insert into queue (id, account, endpoint_id, event_id, event_type, module, size, retry_number,
        attempts, created_at, updated_at, epoch, due_at)
      select replace(endpoint_id, 'ep_', 'dlv_'), account, endpoint_id, '${id}', 'a', 'a', 1, 0, 0, ${time}, ${time}, 0, ${time} from lanes`);
    await seeder.query(`update lanes set due_at = ${time}`);

    const relay = await spawnRelay({
      storage: seeder.storage,
      env: { NODE_OPTIONS: "--max-old-space-size=80 --max-semi-space-size=8" },
    });
    let mostOwned = 0;
    await expect
      .poll(
        async () => {
          mostOwned = Math.max(mostOwned, (await count(relay, "lanes where owner is not null")) ?? 0);
          return receiver.requests.length;
        },
        { interval: 100, timeout: 60_000 },
      )
      .toBe(4001);
    expect(mostOwned).toBeLessThan(2700);
  });
});
