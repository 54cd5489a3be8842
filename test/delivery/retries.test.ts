import { describe, expect, onTestFinished, test } from "vitest";
import { DAY, HOUR, MINUTE, SECOND } from "../../src/rules/duration.ts";
import { startDnsStub } from "../support/dns.ts";
import { startReceiver } from "../support/receiver.ts";
import { databases, startRelay } from "../support/relay.ts";
import {
  addEndpoint,
  attemptsOf,
  dueAt,
  edit,
  expectBetween,
  firstAttempt,
  iso,
  lastOf,
  letOthersGo,
  nextAttempt,
  pendingFallsTo,
  publishMany,
  putProfile,
  resend,
  setUp,
  verifies,
} from "./harness.ts";

const hours = (...counts: number[]) => counts.map((count) => count * HOUR);

const SCHEDULES = [
  { profile: "standard", least: 0.9, waits: [5 * SECOND, 5 * MINUTE, ...hours(0.5, 2, 5, 10, 14, 20, 24)] },
  { profile: "relay", least: 1, waits: [MINUTE, 5 * MINUTE, ...hours(0.5, 2, 6, 12, 24)] },
];

const asksToWait = (status: number, value: string) => ({ status, headers: { "retry-after": value } });

describe.each(databases)("on %s", (database) => {
  test.each(SCHEDULES)("the $profile schedule is walked to its end", async ({ profile, least, waits }) => {
    const { relay, receiver } = await setUp(database, [500], { profile });
    let delivery = await firstAttempt(relay);
    const times = [relay.clock.now()];
    for (const wait of waits) {
      // The schedule outlasts `disable_after`, so another event's success keeps the endpoint enabled.
      receiver.answer(200, 500);
      await firstAttempt(relay);
      expectBetween(dueAt(delivery) - relay.clock.now(), wait * least, wait * 1.1);
      times.push(dueAt(delivery));
      delivery = await nextAttempt(relay, delivery);
    }

    expect(delivery).toMatchObject({
      status: "failed",
      next_attempt_at: null,
      response_status_code: 500,
      error: null,
    });
    expect(await attemptsOf(relay, delivery)).toMatchObject(
      times.map((time, index) => ({ number: index + 1, started_at: iso(time) })),
    );
    expect(receiver.requests).toHaveLength(2 * waits.length + 1);
  });

  test("a retry waits out its last millisecond, and holds no later event back", async () => {
    const { relay, receiver } = await setUp(database, [500, 200]);
    const delivery = await firstAttempt(relay);
    relay.clock.advanceTo(dueAt(delivery) - 1);
    expect(await firstAttempt(relay)).toMatchObject({ status: "succeeded" });
    await letOthersGo(relay);
    expect(receiver.requests).toHaveLength(2);
    expect(await nextAttempt(relay, delivery)).toMatchObject({ status: "succeeded" });
  });

  test("jitter spreads deliveries that failed together", async () => {
    const { relay } = await setUp(database, [500]);
    await publishMany(relay, 100);
    await expect
      .poll(() => relay.deliveries({ limit: "100" }))
      .toMatchObject(Array(100).fill({ attempts: 1 }));
    const waits = (await relay.deliveries({ limit: "100" })).map((each) => dueAt(each) - relay.clock.now());
    expectBetween(Math.min(...waits), 4500, 4900);
    expectBetween(Math.max(...waits), 5100, 5500);
  });

  test("none of 50 deliveries told to wait 120 s is due sooner", async () => {
    const { relay } = await setUp(database, [asksToWait(503, "120")]);
    await publishMany(relay, 50);
    const waiting = { attempts: 1, next_attempt_at: iso(relay.clock.now() + 120 * SECOND) };
    await expect.poll(() => relay.deliveries()).toMatchObject(Array(50).fill(waiting));
  });

  test("Retry-After is capped, read as a date, or ignored", async () => {
    const { relay, receiver } = await setUp(database);
    const now = relay.clock.now();
    const waitAfter = async (status: number, value: string) => {
      receiver.answer(asksToWait(status, value));
      return dueAt(await firstAttempt(relay)) - now;
    };

    expect(await waitAfter(502, "9999999999")).toBe(DAY);
    expect(await waitAfter(504, new Date(now + HOUR).toUTCString())).toBe(HOUR - (now % SECOND));
    for (const value of ["-3", "1.5", "foo 2099", "1"])
      expectBetween(await waitAfter(503, value), 4500, 5500);
    expectBetween(await waitAfter(500, "120"), 4500, 5500);
  });

  test("one event reaches two endpoints that each fail once", async () => {
    const { relay } = await setUp(database, [500, 200]);
    await addEndpoint(relay, ["reset", 200]);
    await relay.publish();
    await expect.poll(() => relay.deliveries()).toMatchObject(Array(2).fill({ attempts: 1 }));
    relay.clock.advance(6 * SECOND);
    await expect
      .poll(() => relay.deliveries())
      .toMatchObject(Array(2).fill({ status: "succeeded", attempts: 2 }));
  });

  test("of two concurrent resends one is refused, and the other starts the schedule afresh", async () => {
    const { relay } = await setUp(database, [200, 500, 200]);
    const earlier = await firstAttempt(relay);
    const answers = await Promise.all([resend(relay, earlier), resend(relay, earlier)]);
    expect(answers.map((answer) => answer.status).sort()).toEqual([202, 409]);

    const resent = await relay.waitForDelivery({ retry_number: 1, attempts: 1 });
    expectBetween(dueAt(resent) - relay.clock.now(), 4500, 5500);
    const ended = await nextAttempt(relay, resent);
    expect(await relay.deliveries()).toEqual([ended, earlier]);
    expect((await resend(relay, earlier)).body).toMatchObject({ retry_number: 2 });
  });

  test("a retry goes to the endpoint's new URL, and a late 410 from the old one disables nothing", async () => {
    const { relay, receiver: old, endpoint } = await setUp(database, [500, "hang"]);
    const moved = await startReceiver();
    const failed = await firstAttempt(relay);
    const late = await relay.publish();
    await old.received(2);
    await edit(relay, endpoint, { url: moved.url });
    old.release(410);
    await relay.waitForDelivery({ event_id: late.id, attempts: 1 });
    expect(await relay.endpoint(endpoint.id)).toMatchObject({ status: "enabled" });

    relay.clock.advance(6 * SECOND);
    await expect.poll(() => relay.deliveries()).toMatchObject(Array(2).fill({ status: "succeeded" }));
    expect(await attemptsOf(relay, failed)).toMatchObject([
      { url: endpoint.url },
      { url: expect.stringContaining(moved.url) },
    ]);
    expect([old.requests.length, moved.requests.length]).toEqual([2, 2]);
  });

  test("an edit to a profile, or to one that it extends, applies from the next attempt", async () => {
    const relay = await startRelay({ database });
    await putProfile(relay, "base", { extends: "standard", schedule: ["200ms", "1d"], jitter: [0, 0] });
    await putProfile(relay, "quick", { extends: "base" });
    const { receiver, endpoint } = await addEndpoint(relay, [500, "hang"], { profile: "quick" });
    const delivery = await firstAttempt(relay);
    expect(dueAt(delivery)).toBe(relay.clock.now() + 200);

    await putProfile(relay, "base", {
      extends: "relay",
      schedule: ["1h", "7s"],
      jitter: [0, 0],
      timeout: "2s",
    });
    relay.clock.advance(200);
    expect(verifies("relay", lastOf(await receiver.received(2)), endpoint.secret, relay.clock.now())).toBe(
      true,
    );
    relay.clock.advance(2 * SECOND);
    expect(await relay.waitForDelivery({ attempts: 2 })).toMatchObject({
      error: "timeout",
      next_attempt_at: iso(relay.clock.now() + 7 * SECOND),
    });
  });

  test("the destination policy is checked again at each attempt", async () => {
    const dns = await startDnsStub();
    onTestFinished(() => dns.close());
    const env = { RELAY_DNS_SERVERS: dns.address, RELAY_ALLOWED_NETWORKS: "127.0.0.2/32" };
    const relay = await startRelay({ database, env });
    const receiver = await startReceiver();
    dns.answer("hooks.test", ["127.0.0.2"]);
    await relay.createEndpoint({ url: `http://hooks.test:${receiver.port}` });

    const blocked = { status: "pending", error: "blocked_target", response_status_code: null };
    dns.answer("hooks.test", ["127.0.0.1"]);
    const delivery = await firstAttempt(relay);
    expect(delivery).toMatchObject(blocked);
    dns.answer("hooks.test", ["127.0.0.2", "127.0.0.1"]);
    expect(await nextAttempt(relay, delivery)).toMatchObject(blocked);
    expect(receiver.connections).toBe(0);
  });

  test("a URL saved under a looser policy is not sent to", async () => {
    const { relay: before, receiver } = await setUp(database);
    await before.stop();
    const relay = await startRelay({ storage: before.storage, env: { RELAY_ALLOW_HTTP: "false" } });
    expect(await firstAttempt(relay)).toMatchObject({ status: "pending", error: "blocked_protocol" });
    expect(receiver.connections).toBe(0);
  });

  test("a schedule of no waits is walked at once, with each attempt made once", async () => {
    const relay = await startRelay({ database });
    await putProfile(relay, "eager", { schedule: ["0s", "0s", "0s"] });
    const { receiver } = await addEndpoint(relay, [500], { profile: "eager" });
    await publishMany(relay, 100);
    await pendingFallsTo(relay, 0);
    expect(await relay.deliveries({ limit: "100" })).toMatchObject(
      Array(100).fill({ status: "failed", attempts: 4 }),
    );
    expect(receiver.requests).toHaveLength(400);
  });
});
