import { once } from "node:events";
import { connect } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { ACCOUNT, ADMIN_KEY, type Api } from "../support/api.ts";
import { spawnRelay } from "../support/process.ts";
import { type Receiver, startReceiver } from "../support/receiver.ts";
import { databases, startRelay } from "../support/relay.ts";
import { waitFor } from "../support/wait.ts";
import { count, emptied } from "./rows.ts";

const PUBLISHERS = 16;

/** Publishes on several connections until Relay is gone. */
function keepPublishing(relay: Api): { acknowledged: string[]; ended: Promise<unknown> } {
  const acknowledged: string[] = [];
  const publisher = async () => {
    for (let sent = 0; sent < 1000; sent++) acknowledged.push((await relay.publish()).id);
  };
  return { acknowledged, ended: Promise.allSettled(Array.from({ length: PUBLISHERS }, publisher)) };
}

const arrived = (receiver: Receiver) => receiver.requests.map((request) => request.headers["webhook-id"]);

describe.each(databases)("on %s", (database) => {
  test("after kill -9 during publishing, every acknowledged event arrives", async () => {
    const receiver = await startReceiver();
    const relay = await spawnRelay({ database });
    await relay.createEndpoint({ url: receiver.url });
    const { acknowledged, ended } = keepPublishing(relay);
    // The kill finds some deliveries recorded, some on the wire and some waiting.
    await receiver.received(50);
    receiver.answer("hang");
    const answered = receiver.requests.length;
    await waitFor("a backlog", () => acknowledged.length > answered + 150);
    await relay.kill("SIGKILL");
    await ended;

    const delivered = arrived(receiver).slice(0, answered);
    await receiver.close();
    const unanswered = receiver.requests.length;
    receiver.answer(200);
    await receiver.listen();
    if (database === "postgres") await relay.query("update nodes set expires_at = 0");
    await emptied(await startRelay({ storage: relay.storage }), "queue");

    const all = new Set([...delivered, ...arrived(receiver).slice(unanswered)]);
    expect(acknowledged.filter((id) => !all.has(id))).toEqual([]);
    expect(await count(relay, "deliveries where status = 'succeeded'")).toBe(await count(relay, "events"));
  });

  test("SIGTERM during publishing loses nothing and repeats nothing", async () => {
    const receiver = await startReceiver();
    const relay = await spawnRelay({ database });
    await relay.createEndpoint({ url: receiver.url });
    const { acknowledged, ended } = keepPublishing(relay);
    await receiver.received(100);
    expect(await relay.kill("SIGTERM")).toEqual({ code: 0, signal: null });
    await ended;

    await emptied(await spawnRelay({ storage: relay.storage }), "queue");
    expect(arrived(receiver).sort()).toEqual(acknowledged.sort());
  });

  test("SIGTERM fails /readyz, records the attempts in flight and hands the rest over", async () => {
    const receiver = await startReceiver("hang", "hang", 200);
    const relay = await spawnRelay({ database });
    await relay.createEndpoint({ url: receiver.url, max_concurrency: 2 });
    const events = await Promise.all(Array.from({ length: 5 }, () => relay.publish()));
    await receiver.received(2);
    expect((await relay.request("GET", "/readyz")).status).toBe(200);

    const exited = relay.kill("SIGTERM");
    await expect.poll(async () => (await relay.request("GET", "/readyz")).status).toBe(503);
    expect((await relay.request("GET", "/healthz")).status).toBe(200);
    receiver.release();
    expect(await exited).toEqual({ code: 0, signal: null });
    expect(await count(relay, "deliveries")).toBe(2);
    expect(await count(relay, "lanes where owner is not null")).toBe(0);

    await emptied(await spawnRelay({ storage: relay.storage }), "queue");
    expect(arrived(receiver).sort()).toEqual(events.map((event) => event.id).sort());
  });

  test("a retry keeps its time and its count across a restart", async () => {
    const receiver = await startReceiver(500, 200);
    const relay = await startRelay({ database });
    await relay.createEndpoint({ url: receiver.url });
    await relay.publish();
    const waiting = await relay.waitForDelivery({ attempts: 1 });
    await relay.stop();

    const restarted = await startRelay({ storage: relay.storage, clock: relay.clock });
    expect(await restarted.deliveries()).toEqual([waiting]);
    relay.clock.advanceTo(Date.parse(String(waiting.next_attempt_at)));
    await restarted.waitForDelivery({ id: waiting.id, status: "succeeded", attempts: 2 });
  });
});

describe("stopping", () => {
  async function connectTo(relay: Api) {
    const socket = connect(Number(new URL(relay.url).port), "127.0.0.1").setEncoding("utf8");
    onTestFinished(() => void socket.destroy());
    await once(socket, "connect");
    return socket;
  }

  test("answers a request in flight, and does not wait for its client to hang up", async () => {
    const relay = await startRelay();
    const socket = await connectTo(relay);
    const body = JSON.stringify({ account: ACCOUNT, type: "invoice.paid", data: 1 });
    socket.write(
      `POST /admin/v1/events HTTP/1.1\r\nHost: relay\r\nAuthorization: Bearer ${ADMIN_KEY}\r\n` +
        `Content-Type: application/json\r\nContent-Length: ${body.length}\r\nExpect: 100-continue\r\n\r\n`,
    );
    await once(socket, "data");

    const stopped = relay.stop();
    await waitFor("the port to close", () => relay.request("GET", "/healthz").then(() => false, Boolean));
    socket.write(body);
    expect(String(await once(socket, "data"))).toMatch(/^HTTP\/1.1 202/);
    await expect.poll(() => socket.closed, { timeout: 10_000 }).toBe(true);
    await stopped;
  });

  test("does not wait for a connection that never sent a request", async () => {
    const relay = await startRelay();
    const socket = (await connectTo(relay)).resume();
    // Connections are accepted in order, so Relay now has the silent one.
    await relay.request("GET", "/healthz");
    const stopped = relay.stop();
    await expect.poll(() => socket.closed, { timeout: 10_000 }).toBe(true);
    await stopped;
  });
});
