import { setTimeout as pause } from "node:timers/promises";
import { expect, test } from "vitest";
import { count } from "../durability/rows.ts";
import type { Api } from "../support/api.ts";
import { spawnRelay } from "../support/process.ts";
import { startReceiver } from "../support/receiver.ts";
import { databases } from "../support/relay.ts";
import { clientOf, seedFailures } from "./harness.ts";

const SIZE = Number(process.env.REPLAY_SIZE ?? 8000);
/** Only catches a hang. */
const PATIENCE = { timeout: 60_000 + 3 * SIZE };

test.for(databases)(
  "on %s, a replay killed halfway resends each delivery once",
  PATIENCE,
  async (database) => {
    const [recovered, bystander] = [await startReceiver(), await startReceiver()];
    const first = await spawnRelay({ database });
    const endpoint = await first.createEndpoint({ url: recovered.url, event_types: ["invoice.*"] });
    await first.createEndpoint({ url: bystander.url, event_types: ["ping"] });
    await seedFailures(first, endpoint.id, SIZE);
    const ping = async (relay: Api) => {
      const { id } = await relay.publish({ type: "ping" });
      await relay.waitForDelivery({ event_id: id, status: "succeeded" });
    };

    const { id } = await clientOf(first).replays.create({ endpoint_id: endpoint.id });
    await ping(first);
    const queued = async () => (await clientOf(first).replays.get(id)).queued;
    await expect.poll(queued, PATIENCE).toBeGreaterThanOrEqual(SIZE / 2);
    await first.kill("SIGKILL");
    expect(await count(first, `replays where state = 'running' and queued < ${SIZE}`)).toBe(1);

    // Instead of waiting out the dead node's lease.
    if (database === "postgres") await first.query("update nodes set expires_at = 0");
    const second = await spawnRelay({ storage: first.storage });
    const client = clientOf(second);
    const isBusy = async () =>
      (await client.replays.get(id)).state === "running" ||
      (await second.deliveries({ endpoint_id: endpoint.id, status: "pending", limit: "1" })).length > 0;
    await ping(second);
    expect(await isBusy()).toBe(true);
    while (await isBusy()) await Promise.all([ping(second), pause(100)]);

    expect(await client.replays.get(id)).toMatchObject({ state: "done", matched: SIZE, queued: SIZE });
    const resends = await second.query(`
    select retry_number, status, count(*) as deliveries, count(distinct event_id) as events
    from deliveries where retry_number > 0 group by retry_number, status`);
    expect(resends).toEqual([{ retry_number: 1, status: "succeeded", deliveries: SIZE, events: SIZE }]);
    expect(new Set(recovered.requests.map((request) => request.headers["webhook-id"])).size).toBe(SIZE);
  },
);
