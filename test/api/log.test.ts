import { describe, expect, test } from "vitest";
import { DAY } from "../../src/rules/duration.ts";
import type { Delivery } from "../support/api.ts";
import { startReceiver } from "../support/receiver.ts";
import { databases, startRelay } from "../support/relay.ts";
import {
  allPages,
  BATCH,
  DELIVERIES,
  ENDPOINTS,
  EVENTS,
  event,
  expectRefusal,
  listed,
  PROFILES,
  times,
} from "./helpers.ts";

describe.each(databases)("the log on %s", (database) => {
  test("250 deliveries of one millisecond, some pending, are paged by 50", async () => {
    const relay = await startRelay({ database });
    const receiver = await startReceiver(...times(60, () => 200), "hang");
    const { id } = await relay.createEndpoint({ url: receiver.url });
    await relay.request("POST", BATCH, { body: { events: times(250, () => event()) } });
    await relay.waitForDelivery({ status: "succeeded" });

    for (const path of [DELIVERIES, `${ENDPOINTS}/${id}/deliveries`, EVENTS]) {
      const pages = await allPages<Delivery>(relay, path, 50);
      expect(pages.map((page) => [page.data.length, page.has_more])).toEqual(times(5, (n) => [50, n < 4]));
      const ids = pages.flatMap((page) => page.data.map((item) => item.id));
      expect([...new Set(ids)].sort().reverse()).toEqual(ids);
      expect(await listed(relay, path)).toEqual(ids.slice(0, 50));
      expect(await listed(relay, `${path}?limit=250`)).toEqual(ids);
      expectRefusal(await relay.request("GET", `${path}?cursor=${id}`), "invalid_request", "cursor");
    }
  });

  test("each filter narrows its list", async () => {
    const relay = await startRelay({ database });
    await relay.request("PUT", `${PROFILES}/twice`, { body: { schedule: ["1s"], jitter: [0, 0] } });
    const step = async (type: string, status: number, profile: string) => {
      const { url } = await startReceiver({ status, body: "answer" });
      const endpoint = (await relay.createEndpoint({ url, event_types: [type], profile })).id;
      const event = (await relay.publish({ type })).id;
      const { id, created_at } = await relay.waitForDelivery({ event_id: event, attempts: 1 });
      return { url, endpoint, event, id, at: created_at };
    };
    const good = await step("good", 200, "standard");
    relay.clock.advance(1);
    const slow = await step("slow", 500, "standard");
    relay.clock.advance(1);
    const bad = await step("bad", 500, "twice");
    relay.clock.advance(1000);
    await relay.waitForDelivery({ id: bad.id, status: "failed" });

    for (const [path, wanted] of Object.entries({
      [`${DELIVERIES}?status=succeeded`]: [good.id],
      [`${DELIVERIES}?status=pending`]: [slow.id],
      [`${DELIVERIES}?status=failed&latest=true`]: [bad.id],
      [`${DELIVERIES}?event_type=slow`]: [slow.id],
      [`${DELIVERIES}?endpoint_id=${good.endpoint}`]: [good.id],
      [`${DELIVERIES}?event_id=${bad.event}`]: [bad.id],
      [`${DELIVERIES}?event_id=unknown`]: [],
      [`${DELIVERIES}?updated_after=${bad.at}`]: [bad.id],
      [`${DELIVERIES}?updated_before=${bad.at}`]: [slow.id, good.id],
      [`${ENDPOINTS}/${bad.endpoint}/deliveries?status=failed&event_type=bad`]: [bad.id],
      [`${ENDPOINTS}/${bad.endpoint}/deliveries?event_type=good`]: [],
      [`${ENDPOINTS}?updated_after=${good.at}`]: [bad.endpoint, slow.endpoint],
      [`${ENDPOINTS}?updated_before=${slow.at}`]: [good.endpoint],
      [`${EVENTS}?type=slow`]: [slow.event],
      [`${EVENTS}?updated_after=${good.at}&updated_before=${bad.at}`]: [slow.event],
      [`${EVENTS}?updated_after=0001-01-01&updated_before=9999-01-01T00:00:00%2B02:00`]: [
        bad.event,
        slow.event,
        good.event,
      ],
    })) {
      expect.soft(await listed(relay, path), path).toEqual(wanted);
    }
    expect((await allPages(relay, ENDPOINTS, 2)).map((page) => page.data.length)).toEqual([2, 1]);

    const outcome = {
      response_status_code: 500,
      duration_ms: expect.any(Number),
      response_body: "answer",
      response_truncated: false,
      error: null,
      error_detail: null,
    };
    const ended = new Date(relay.clock.now()).toISOString();
    expect((await relay.request("GET", `${DELIVERIES}/${bad.id}`)).body).toMatchObject({
      endpoint_id: bad.endpoint,
      event_type: "bad",
      attempts: 2,
      retry_number: 0,
      next_attempt_at: null,
      updated_at: ended,
      ...outcome,
    });
    const timings = { dns_ms: 0, connect_ms: expect.any(Number), tls_ms: 0, wait_ms: expect.any(Number) };
    expect((await allPages(relay, `${DELIVERIES}/${bad.id}/attempts`, 1)).map((page) => page.data)).toEqual([
      [{ number: 2, started_at: ended, url: bad.url, timings, ...outcome }],
      [{ number: 1, started_at: bad.at, url: bad.url, timings, ...outcome }],
    ]);
  });

  test("a resend is a new delivery, and its refusals come in order", async () => {
    const relay = await startRelay({ database });
    const receiver = await startReceiver(200, "hang");
    const { id } = await relay.createEndpoint({ url: receiver.url });
    const stranger = await relay.createEndpoint({ url: receiver.url, status: "disabled" });
    const patch = (body: object) => relay.request("PATCH", `${ENDPOINTS}/${id}`, { body });
    await relay.publish();
    const first = await relay.waitForDelivery({ status: "succeeded" });
    const resend = (endpoint = id, delivery = first.id) =>
      relay.request<Delivery>("POST", `${ENDPOINTS}/${endpoint}/deliveries/${delivery}/retry`);

    expectRefusal(await resend("ep_none", "dlv_none"), "resource_not_found", null, "endpoint");
    expectRefusal(await resend(stranger.id), "resource_not_found", null, "delivery");
    await patch({ event_types: ["something.else"] });
    const [won, lost] = (await Promise.all([resend(), resend()])).sort((a, b) => a.status - b.status);
    expect(won).toMatchObject({
      status: 202,
      body: { event_id: first.event_id, status: "pending", attempts: 0, retry_number: 1 },
    });
    expectRefusal(lost, "conflict", null, "pending");
    expect(await listed(relay, `${DELIVERIES}?latest=true`)).toEqual([won.body.id]);
    expect((await relay.request("GET", `${DELIVERIES}/${first.id}`)).body).toEqual(first);

    await receiver.received(2);
    await patch({ status: "disabled" });
    expectRefusal(await resend(), "conflict", "status", "Re-enable");
    receiver.answer(200);
    receiver.release();
    await relay.waitForDelivery({ id: won.body.id, status: "succeeded" });
    await patch({ status: "enabled" });
    relay.clock.advance(29 * DAY);
    const late = (await resend()).body;
    expect(late.retry_number).toBe(2);

    await relay.waitForDelivery({ id: late.id, status: "succeeded" });
    await patch({ status: "disabled" });
    relay.clock.advance(2 * DAY);
    expectRefusal(await resend(), "resource_not_found");
    expectRefusal(await resend(id, late.id), "resource_not_found");
  });
});
