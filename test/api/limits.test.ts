import { once } from "node:events";
import { connect } from "node:net";
import { describe, expect, test } from "vitest";
import { startReceiver } from "../support/receiver.ts";
import { ADMIN_KEY, databases, startRelay } from "../support/relay.ts";
import {
  BATCH,
  ENDPOINTS,
  EVENTS,
  event,
  expectRefusal,
  listed,
  PUBLISH,
  rawEvent,
  times,
  UNUSED_URL,
} from "./helpers.ts";

const MIB = 1024 * 1024;
const nested = (depth: number) => "[".repeat(depth) + "]".repeat(depth);
const batchOf = (events: string[]) => `{"events":[${events.join(",")}]}`;

describe.each(databases)("limits on %s", (database) => {
  test("data is at most 1 MiB and 256 levels deep", async () => {
    const relay = await startRelay({ database });
    const single = (data: string) => relay.request("POST", PUBLISH, { body: rawEvent(data) });
    const batch = (data: string) => relay.request("POST", BATCH, { body: batchOf([rawEvent(data)]) });
    const twoByteText = "é".repeat(MIB / 2 - 1);
    for (const [send, param] of [
      [single, "data"],
      [batch, "events.0.data"],
    ] as const) {
      expect((await send(`"${twoByteText}"`)).status).toBe(202);
      expectRefusal(await send(`"${twoByteText}x"`), "payload_too_large", param, "1 MiB");
      expect((await send(nested(256))).status).toBe(202);
      expectRefusal(await send(nested(257)), "invalid_request", param, "256 levels");
      expectRefusal(await send(nested(100_000)), "invalid_request", param, "256 levels");
    }
    expectRefusal(await single(`"${"x".repeat(8 * MIB)}"`), "payload_too_large", null, "1 MiB");
  });

  test("a batch is at most 1,000 events, 10 MiB and 50,000 deliveries", async () => {
    const relay = await startRelay({ database });
    const send = (body: unknown) => relay.request("POST", BATCH, { body });
    expectRefusal(
      await send({ events: times(1001, () => event()) }),
      "payload_too_large",
      "events",
      "1,000 events",
    );
    const small = batchOf([rawEvent("1")]);
    expect((await send(small.padEnd(10 * MIB))).status).toBe(202);
    expectRefusal(await send(small.padEnd(10 * MIB + 1)), "payload_too_large", null, "10 MiB");

    const { url } = await startReceiver("hang");
    await Promise.all(times(50, () => relay.createEndpoint({ url, max_concurrency: 1 })));
    await relay.createEndpoint({ url, event_types: ["extra"] });
    const over = await send({ events: [event({ type: "extra" }), ...times(999, () => event())] });
    expectRefusal(over, "payload_too_large", "events", "50,000 deliveries");
    expect(await listed(relay, EVENTS)).toHaveLength(1);
    const { body } = await send({ events: times(1000, () => event()) });
    expect(body.data).toMatchObject(times(1000, () => ({ deliveries: 50 })));
  });

  test("a URL is at most 2,048 characters, and an account has at most 1,000 endpoints", async () => {
    const relay = await startRelay({ database });
    const create = (fields = {}) =>
      relay.request("POST", ENDPOINTS, {
        account: "acme",
        body: { url: UNUSED_URL, event_types: ["*"], ...fields },
      });
    expectRefusal(
      await create({ url: UNUSED_URL.padEnd(2049, "x") }),
      "invalid_request",
      "url",
      "2,048 characters",
    );
    const first = await relay.createEndpoint({
      url: `${UNUSED_URL.padEnd(2048, "x")}\n`,
      external_id: "first",
    });

    // Copies stand in for most of them, because a thousand durable writes take seconds.
    const columns =
      "account, url, event_types, profile, max_concurrency, credentials, warned, created_at, updated_at";
    await relay.query(`
      with recursive copies(n) as (select 1 union all select n + 1 from copies where n < 997)
      insert into endpoints (id, ${columns}) select 'ep_' || n, ${columns} from endpoints, copies`);
    const answers = await Promise.all(times(5, () => create()));
    expect(answers.map(({ status }) => status).sort()).toEqual([201, 201, 400, 400, 400]);
    expectRefusal(await create(), "invalid_request", null, "1,000 endpoints");
    expect((await create({ external_id: "first" })).status).toBe(200);
    await relay.createEndpoint({ url: UNUSED_URL, account: "other" });
    await relay.request("DELETE", `${ENDPOINTS}/${first.id}`);
    expect((await create()).status).toBe(201);
  });
});

test("a client that reads only after writing a huge body gets the 413, not a broken pipe", async () => {
  const { port } = new URL((await startRelay()).url);
  const socket = connect(Number(port), "127.0.0.1");
  const body = "x".repeat(32 * MIB);
  const headers = `Host: relay\r\nAuthorization: Bearer ${ADMIN_KEY}\r\nContent-Length: ${body.length}`;
  socket.write(`POST ${PUBLISH} HTTP/1.1\r\n${headers}\r\n\r\n${body}`);
  await once(socket, "drain");
  const [answer] = await once(socket, "data");
  socket.destroy();
  expect(String(answer)).toMatch(/^HTTP\/1.1 413/);
});
