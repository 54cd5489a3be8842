import { pino } from "pino";
import { describe, expect, test } from "vitest";
import { startServer } from "../../src/server.ts";
import { loadSettings } from "../../src/settings/settings.ts";
import { ENDPOINTS, expectRefusal, PROFILES, UNUSED_URL } from "../api/helpers.ts";
import { prepareNode } from "../support/node.ts";
import { runRelay, spawnRelay } from "../support/process.ts";
import { startReceiver } from "../support/receiver.ts";
import { databases, startRelay } from "../support/relay.ts";
import { createStorage, type Storage } from "../support/storage.ts";
import { count, emptied } from "./rows.ts";

/** What a `relay serve` that must not start says. */
async function refusal(storage: Storage): Promise<string[]> {
  const relay = runRelay(["serve"], (await prepareNode({ storage })).env);
  expect((await relay.exited).code).toBe(1);
  return relay.stderr;
}

test("a second process on one data folder is refused, and the first goes on", async () => {
  const receiver = await startReceiver();
  const first = await spawnRelay();
  await first.createEndpoint({ url: receiver.url });
  const nodes = await first.query("select id from nodes");

  expect(await refusal(first.storage)).toEqual([expect.stringMatching(/RELAY_DATA_DIR.*another Relay/)]);
  expect(await first.query("select id from nodes")).toEqual(nodes);
  await first.publish();
  await first.waitForDelivery({ status: "succeeded" });
});

test("the RELAY_PORT of a Kubernetes Service is explained in the log", async () => {
  const { env } = await prepareNode({ env: { RELAY_PORT: "tcp://10.0.0.11:8420" } });
  const logged: string[] = [];
  const log = pino({}, { write: (line) => logged.push(line) });
  // The default port may be taken on this machine.
  await (await startServer({ ...loadSettings(env), port: 0 }, { log })).stop();
  expect(logged[0]).toContain("RELAY_PORT is ignored, and 8420 is used");
});

describe.each(databases)("on %s", (database) => {
  test("a RELAY_PROFILE that does not exist yet can be defined once Relay has started", async () => {
    const relay = await startRelay({ database, env: { RELAY_PROFILE: "own" } });
    const hint = "PUT /admin/v1/profiles/own";
    expect(relay.logs).toContainEqual(expect.objectContaining({ msg: expect.stringContaining(hint) }));
    const body = { url: UNUSED_URL, event_types: ["*"] };
    expectRefusal(await relay.request("POST", ENDPOINTS, { account: "acme", body }), "conflict", null, hint);
    await relay.request("PUT", `${PROFILES}/own`, { body: {} });
    expect(await relay.createEndpoint(body)).toMatchObject({ profile: "own" });
  });

  test("a newer schema is refused and left as it is", async () => {
    const relay = await startRelay({ database });
    await relay.stop();
    await relay.query("update meta set value = '999' where name = 'version'");

    expect(await refusal(relay.storage)).toEqual([expect.stringMatching(/newer Relay.*999.*upgrade/)]);
    expect(await count(relay, "meta where value = '999'")).toBe(1);
  });
});

describe.runIf(databases.includes("postgres"))("on postgres", () => {
  test("nodes that start at once on an empty database all serve, and send each event once", async () => {
    const receiver = await startReceiver();
    const storage = await createStorage("postgres");
    const nodes = await Promise.all([
      startRelay({ storage }),
      startRelay({ storage }),
      startRelay({ storage }),
    ]);
    expect(await count(storage, "nodes")).toBe(3);

    await nodes[0].createEndpoint({ url: receiver.url });
    const events = await Promise.all(nodes.map((node) => node.publish()));
    // Each node has a clock of its own, and the lane's owner may have the slowest.
    for (const node of nodes) node.clock.advance(5000);
    await emptied(storage, "queue");
    expect(receiver.requests.map((request) => request.headers["webhook-id"]).sort()).toEqual(
      events.map((event) => event.id).sort(),
    );
  });
});
