import { describe, expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../src/rules/duration.ts";
import { databases, startRelay } from "../support/relay.ts";
import {
  addEndpoint,
  allDeliveries,
  attemptsOf,
  edit,
  firstAttempt,
  iso,
  lanesAreReleased,
  letOthersGo,
  pathOf,
  pendingFallsTo,
  publishMany,
  putProfile,
  resend,
  setUp,
} from "./harness.ts";

const CLOSED = {
  status: "failed",
  error: "endpoint_disabled",
  next_attempt_at: null,
  response_status_code: null,
  response_body: null,
  duration_ms: null,
};

describe.each(databases)("on %s", (database) => {
  test.each([
    ["standard", 3],
    ["relay", 5],
  ])("the %s profile disables at the first failure after %i days", async (profile, days) => {
    const { relay, endpoint } = await setUp(database, [500], { profile });
    const start = relay.clock.now();
    const first = await firstAttempt(relay);
    relay.clock.advance(days * DAY - 1);
    await relay.waitForDelivery({ id: first.id, attempts: 2 });
    expect(await relay.endpoint(endpoint.id)).toMatchObject({ status: "enabled", failing_since: iso(start) });

    relay.clock.advance(1);
    await firstAttempt(relay);
    expect(await relay.endpoint(endpoint.id)).toMatchObject({
      status: "disabled",
      disabled_reason: "failing",
      disabled_at: iso(start + days * DAY),
      failing_since: iso(start),
    });
    await expect
      .poll(() => relay.deliveries())
      .toMatchObject([
        { ...CLOSED, attempts: 1 },
        { ...CLOSED, attempts: 2 },
      ]);
    expect(await attemptsOf(relay, first)).toMatchObject(Array(2).fill({ response_status_code: 500 }));
    expect(await relay.publish()).toMatchObject({ deliveries: 0 });
  });

  test("one success a day keeps an endpoint enabled, and silence disables nobody", async () => {
    const relay = await startRelay({ database });
    await putProfile(relay, "once", { extends: "standard", schedule: [] });
    const { receiver, endpoint } = await addEndpoint(relay, [], { profile: "once" });
    for (let hour = 0; hour < 5 * 24; hour += 8) {
      receiver.answer(hour % 24 === 8 ? 200 : 500);
      await firstAttempt(relay);
      relay.clock.advance(8 * HOUR);
    }
    const failing = { status: "enabled", failing_since: iso(relay.clock.now() - 8 * HOUR) };
    relay.clock.advance(10 * DAY);
    await letOthersGo(relay);
    expect(await relay.endpoint(endpoint.id)).toMatchObject(failing);
  });

  test("re-enabling starts the count of failing days afresh", async () => {
    const { relay, endpoint } = await setUp(database, [500]);
    await firstAttempt(relay);
    relay.clock.advance(3 * DAY);
    await relay.waitForDelivery({ error: "endpoint_disabled" });
    expect(await edit(relay, endpoint, { status: "enabled" })).toMatchObject({
      disabled_reason: null,
      disabled_at: null,
      failing_since: null,
    });
    expect(await firstAttempt(relay)).toMatchObject({ status: "pending" });
    expect(await relay.endpoint(endpoint.id)).toMatchObject({
      status: "enabled",
      failing_since: iso(relay.clock.now()),
    });
  });

  test("an attempt that Relay itself spoils does not count toward disabling", async () => {
    const { relay, receiver, endpoint } = await setUp(database, ["hang"]);
    await relay.publish();
    await receiver.received();
    // A deadline that is noticed this late means that the process was frozen.
    relay.clock.advance(MINUTE);
    expect(await relay.waitForDelivery({ attempts: 1 })).toMatchObject({
      status: "pending",
      error: "internal_error",
    });
    expect(await relay.endpoint(endpoint.id)).toMatchObject({ failing_since: null });
  });

  test("200 concurrent 410s disable once, and each is recorded", async () => {
    const { relay, receiver, endpoint } = await setUp(database, ["hang"], { max_concurrency: 200 });
    await publishMany(relay, 200);
    await receiver.received(200);
    receiver.release(410);
    await pendingFallsTo(relay, 0);

    const gone = { status: "failed", attempts: 1, response_status_code: 410, error: null };
    expect(await allDeliveries(relay)).toMatchObject(Array(200).fill(gone));
    expect(await relay.endpoint(endpoint.id)).toMatchObject({ status: "disabled", disabled_reason: "gone" });
    expect(await relay.query("select epoch from lanes where epoch = 1")).toHaveLength(1);
  });

  test("a 410 is an ordinary failure in the relay profile", async () => {
    const { relay, endpoint } = await setUp(database, [410], { profile: "relay" });
    expect(await firstAttempt(relay)).toMatchObject({ status: "pending", response_status_code: 410 });
    expect(await relay.endpoint(endpoint.id)).toMatchObject({ status: "enabled" });
  });

  test("a far-off retry is closed at once, stays closed on re-enabling, and can be resent", async () => {
    const { relay, receiver, endpoint } = await setUp(database, [
      { status: 429, headers: { "retry-after": "86400" } },
      200,
    ]);
    const delivery = await firstAttempt(relay);
    await lanesAreReleased(relay);
    expect(await edit(relay, endpoint, { status: "disabled" })).toMatchObject({ disabled_reason: "manual" });
    await edit(relay, endpoint, { status: "enabled" });
    await expect.poll(() => relay.deliveries()).toMatchObject([{ ...CLOSED, attempts: 1 }]);
    expect(receiver.requests).toHaveLength(1);

    await resend(relay, delivery);
    await relay.waitForDelivery({ retry_number: 1, status: "succeeded" });
  });

  test.each([
    [200, { status: "succeeded", response_status_code: 200, error: null }],
    [410, { status: "failed", response_status_code: 410, error: null }],
    [500, CLOSED],
  ])(
    "an attempt on the wire at a disabling is recorded as its %i, and blames nobody",
    async (status, result) => {
      const { relay, receiver, endpoint } = await setUp(database, ["hang"], { max_concurrency: 1 });
      await publishMany(relay, 3);
      await receiver.received();
      await edit(relay, endpoint, { status: "disabled" });
      await edit(relay, endpoint, { status: "enabled" });
      await pendingFallsTo(relay, 1);
      receiver.release(status);

      const delivery = await relay.waitForDelivery({ attempts: 1 });
      expect(delivery).toMatchObject(result);
      expect(await attemptsOf(relay, delivery)).toMatchObject([{ response_status_code: status }]);
      expect(await relay.endpoint(endpoint.id)).toMatchObject({ status: "enabled", failing_since: null });
      expect(receiver.requests).toHaveLength(1);
    },
  );

  test("a backlog of 3,000 is closed unsent while attempts hang, and later events go out", async () => {
    const { relay, receiver, endpoint } = await setUp(database, ["hang"]);
    await publishMany(relay, 3000);
    await receiver.received(50);
    await edit(relay, endpoint, { status: "disabled" });
    await edit(relay, endpoint, { status: "enabled" });
    await relay.publish();
    await pendingFallsTo(relay, 51);
    receiver.answer(200);
    receiver.release();
    await pendingFallsTo(relay, 0);

    const [newest, ...backlog] = await allDeliveries(relay);
    expect(newest).toMatchObject({ status: "succeeded" });
    expect(backlog.filter((each) => each.status !== "succeeded")).toMatchObject(
      Array(2950).fill({ ...CLOSED, attempts: 0 }),
    );
    expect(receiver.requests).toHaveLength(51);
  });

  test("a deleted endpoint is sent none of its backlog", async () => {
    const { relay, receiver, endpoint } = await setUp(database, ["hang", 200], { max_concurrency: 1 });
    await publishMany(relay, 20);
    await receiver.received();
    await relay.request("DELETE", pathOf(endpoint));
    receiver.release();
    await letOthersGo(relay);
    expect(receiver.requests).toHaveLength(1);
  });
});
