import { once } from "node:events";
import { createServer } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { systemClock } from "../../src/runtime/clock.ts";
import { listen } from "../support/ports.ts";
import { startPostgres } from "../support/postgres.ts";
import { spawnRelay } from "../support/process.ts";
import { startReceiver } from "../support/receiver.ts";
import { ACCOUNT, databases, startRelay } from "../support/relay.ts";
import { postgresStorage } from "../support/storage.ts";
import { waitFor } from "../support/wait.ts";
import { count, emptied } from "./rows.ts";

const LEASE_MS = 1500;

/** Stands in for the stopped database, and gives the time that so many tries to connect took. */
async function timeOfTries(port: number, tries: number): Promise<number> {
  let seen = 0;
  const server = createServer((socket) => {
    seen++;
    socket.destroy();
  });
  const began = performance.now();
  await listen(server, port);
  await waitFor(`${tries} tries to connect`, () => seen >= tries);
  await once(server.close(), "close");
  return performance.now() - began;
}

describe.runIf(databases.includes("postgres"))("on postgres", () => {
  test("through an outage Relay answers 503, waits calmly, resumes and blames no endpoint", async () => {
    const postgres = await startPostgres({ durable: false });
    onTestFinished(() => postgres.destroy());
    const storage = postgresStorage(postgres.url);
    const receiver = await startReceiver("hang", 200);
    const relay = await startRelay({ storage, clock: systemClock, leaseMs: LEASE_MS });
    const endpoint = await relay.createEndpoint({ url: receiver.url, max_concurrency: 1 });
    const events = [await relay.publish(), await relay.publish(), await relay.publish()];
    await receiver.received();

    await postgres.stop();
    receiver.release();
    const body = { account: ACCOUNT, type: "invoice.paid", data: {} };
    for (const answer of [
      await relay.request("POST", "/admin/v1/events", { body }),
      await relay.request("GET", "/public/v1/deliveries"),
      await relay.request("GET", "/readyz"),
    ]) {
      expect(answer).toMatchObject({
        status: 503,
        headers: { "retry-after": "1" },
        body: { error: { code: "unavailable" } },
      });
    }
    expect((await relay.request("GET", "/healthz")).status).toBe(200);
    // It is more than all the node's loops try at once. One without a pause would be done in milliseconds, and a slow
    // machine only makes this longer.
    expect(await timeOfTries(Number(new URL(postgres.url).port), 40)).toBeGreaterThan(LEASE_MS / 2);
    expect(relay.logs.length).toBeLessThan(30);

    await postgres.start();
    events.push(await relay.publish());
    await emptied(storage, "queue");
    expect(receiver.requests.map((request) => request.headers["webhook-id"]).sort()).toEqual(
      events.map((event) => event.id).sort(),
    );
    expect(await count(storage, "deliveries where status = 'succeeded' and attempts = 1")).toBe(4);
    expect(await relay.endpoint(endpoint.id)).toMatchObject({ status: "enabled", failing_since: null });
    expect((await relay.request("GET", "/readyz")).status).toBe(200);
  });

  test("a frozen node is taken over, and on waking cannot overwrite its successor", async () => {
    const receiver = await startReceiver("hang", 200);
    const frozen = await spawnRelay({ database: "postgres" });
    const endpoint = await frozen.createEndpoint({ url: receiver.url });
    await frozen.publish();
    await receiver.received();
    const successor = await startRelay({ storage: frozen.storage, clock: systemClock, leaseMs: LEASE_MS });

    void frozen.kill("SIGSTOP");
    await frozen.query("delete from nodes where id in (select owner from lanes)");
    const delivery = await successor.waitForDelivery({ status: "succeeded" });
    receiver.release(410);
    void frozen.kill("SIGCONT");
    expect((await frozen.kill("SIGTERM")).code).toBe(0);

    expect(await successor.deliveries()).toEqual([delivery]);
    expect(await successor.endpoint(endpoint.id)).toMatchObject({ status: "enabled", failing_since: null });
  });
});
