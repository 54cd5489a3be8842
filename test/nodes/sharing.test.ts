import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { count, emptied } from "../durability/rows.ts";
import { hasPgBouncer, startPgBouncer } from "../support/pgbouncer.ts";
import { startReceiver } from "../support/receiver.ts";
import { ACCOUNT, databases } from "../support/relay.ts";
import { waitFor } from "../support/wait.ts";
import { createPostgres, distinctArrivals, publishBatch, startNode } from "./harness.ts";

const ROUTES = {
  directly: async () => ({}),
  "through PgBouncer": async (url: string) => ({ RELAY_DATABASE_URL: await startPgBouncer(url) }),
  "through PgBouncer, listening directly": async (url: string) => ({
    RELAY_DATABASE_URL: await startPgBouncer(url),
    RELAY_DATABASE_LISTEN_URL: url,
  }),
};
const routes = Object.entries(ROUTES).slice(0, hasPgBouncer() ? undefined : 1);

describe.runIf(databases.includes("postgres")).each(routes)(
  "nodes that reach PostgreSQL %s",
  (route, envFor) => {
    async function cluster() {
      const storage = await createPostgres();
      const env = await envFor(storage.url);
      return { storage, start: () => startNode(storage, env) };
    }

    test("spread work to one that gets no publishes, with no duplicate", async () => {
      const { storage, start } = await cluster();
      const receiver = await startReceiver();
      const [first] = await Promise.all([start(), start()]);
      for (let path = 0; path < 8; path++) await first.createEndpoint({ url: `${receiver.url}/${path}` });

      let events = 0;
      const publish = async () => {
        await first.publish();
        events++;
        await sleep(20);
      };
      await waitFor("each node to own four lanes", async () => {
        await publish();
        return (
          (await count(
            storage,
            "(select 1 from lanes where owner > '' group by owner having count(*) = 4) as even",
          )) === 2
        );
      });
      for (let more = 0; more < 10; more++) await publish();

      await emptied(storage, "queue");
      expect([receiver.requests.length, distinctArrivals(receiver)]).toEqual([events * 8, events * 8]);
      const listeners = "pg_stat_activity where datname = current_database() and query like 'listen %'";
      await expect.poll(() => count(storage, listeners)).toBe(route === "through PgBouncer" ? 0 : 2);
    });

    test("take a stopping node's lanes while one of its attempts still hangs", async () => {
      const { storage, start } = await cluster();
      const [stuck, healthy] = [await startReceiver("hang"), await startReceiver("hang", 200)];
      const first = await start();
      await first.request("PUT", "/admin/v1/profiles/patient", {
        body: { extends: "standard", timeout: "60s" },
      });
      await first.createEndpoint({ url: stuck.url, event_types: ["stuck"], profile: "patient" });
      await first.createEndpoint({ url: healthy.url, event_types: ["invoice.paid"], max_concurrency: 1 });
      await first.publish({ type: "stuck" });
      await publishBatch(first, 5);
      await Promise.all([stuck.received(), healthy.received()]);
      await start();

      const stopped = first.stop();
      healthy.release();
      await emptied(storage, "queue where event_type = 'invoice.paid'");
      expect(await count(storage, "nodes where stopping")).toBe(1);

      stuck.release();
      await stopped;
      expect(await count(storage, "queue")).toBe(0);
      expect([stuck.requests.length, healthy.requests.length, distinctArrivals(healthy)]).toEqual([1, 5, 5]);
    });

    test("keep to max_concurrency together, also across a handover", async () => {
      const { storage, start } = await cluster();
      const receiver = await startReceiver("hang");
      const nodes = await Promise.all([start(), start(), start()]);
      await nodes[0].createEndpoint({ url: receiver.url, max_concurrency: 3 });
      await nodes[0].publish();
      await Promise.all(nodes.map((node) => publishBatch(node, 30)));
      await receiver.received(3);

      const stopped = nodes[0].stop();
      await waitFor("the owner to be stopping", () => count(storage, "nodes where stopping"));
      await Promise.all([publishBatch(nodes[1], 5), publishBatch(nodes[2], 5)]);
      receiver.answer((_, response) => void setTimeout(() => response.end(), 5));
      receiver.release();
      await Promise.all([stopped, emptied(storage, "queue")]);
      expect(receiver.peakConcurrency).toBe(3);
      expect([receiver.requests.length, distinctArrivals(receiver)]).toEqual([101, 101]);
    });

    test("apply an edit made on one to what another sends", async () => {
      const { start } = await cluster();
      const [before, after] = [await startReceiver("hang"), await startReceiver()];
      const [owner, other] = await Promise.all([start(), start()]);
      const { id } = await other.createEndpoint({ url: before.url });
      await owner.publish();
      await before.received();

      await other.request("PATCH", `/public/v1/webhook_endpoints/${id}`, {
        account: ACCOUNT,
        body: { url: after.url },
      });
      await other.publish();
      await after.received(1);
      await owner.publish();
      await after.received(2);
      expect(before.requests).toHaveLength(1);
      before.release();
    });
  },
);
