import { describe, expect, test } from "vitest";
import { DAY } from "../../src/rules/duration.ts";
import { addEndpoint, firstAttempt, pendingFallsTo, putProfile, verifies } from "../delivery/harness.ts";
import { ACCOUNT, databases } from "../support/relay.ts";
import { createKey, newMail, operatorEventTypes, putMember, setUp, subscribe } from "./harness.ts";

describe.each(databases)("on %s", (database) => {
  test("the operator's endpoint receives all five events, signed", async () => {
    const { relay } = await setUp(database);
    const operator = await addEndpoint(relay, [], { account: "_relay" });
    await putProfile(relay, "once", { schedule: [] });
    const { endpoint } = await subscribe(relay, [500, 500, 200, 410], await createKey(relay));
    await relay.request("PATCH", `/public/v1/webhook_endpoints/${endpoint.id}`, {
      body: { profile: "once" },
    });

    const first = await firstAttempt(relay);
    relay.clock.advance(DAY);
    const second = await firstAttempt(relay);
    await firstAttempt(relay);
    await putMember(relay, "member", { modules: ["invoice"] });
    const order = await relay.publish({ type: "order.placed" });
    const closed = await relay.waitForDelivery({ event_id: order.id, status: "failed" });
    await firstAttempt(relay);

    expect(await operatorEventTypes(relay)).toHaveLength(6);
    const requests = await operator.receiver.received(6);
    const event = (type: string, reason: string, delivery?: typeof first) => ({
      type,
      data: {
        account: ACCOUNT,
        endpoint_id: endpoint.id,
        domain: "127.0.0.1",
        reason,
        ...(delivery && { delivery_id: delivery.id, event_id: delivery.event_id }),
      },
    });
    const heard = requests
      .map((request) => JSON.parse(request.text))
      .map(({ type, data }) => ({ type, data }));
    expect(heard).toEqual(
      expect.arrayContaining([
        event("delivery.failed", "attempts_exhausted", first),
        event("delivery.failed", "attempts_exhausted", second),
        event("endpoint.failing", "failing"),
        event("endpoint.recovered", "succeeded"),
        event("endpoint.access_lost", "subscriber_access_lost", closed),
        event("endpoint.disabled", "gone"),
      ]),
    );
    for (const request of requests) {
      const sentAt = Number(request.headers["webhook-timestamp"]) * 1000;
      expect(verifies("standard", request, operator.endpoint.secret, sentAt)).toBe(true);
    }
  });

  test("the operator's own failures raise nothing, and neither does a recovery without a warning", async () => {
    const { relay, smtp } = await setUp(database);
    await putProfile(relay, "once", { schedule: [] });
    const failing = await addEndpoint(relay, [500], { account: "_relay", profile: "once" });
    const gone = await addEndpoint(relay, [410], { account: "_relay" });
    await subscribe(relay, [500, 200], undefined, { profile: "once" });
    await firstAttempt(relay);
    await firstAttempt(relay);

    await operatorEventTypes(relay);
    await pendingFallsTo(relay, 0);
    await relay.waitForDelivery({ endpoint_id: failing.endpoint.id, status: "failed" });
    expect((await relay.endpoint(gone.endpoint.id)).disabled_reason).toBe("gone");
    expect(await operatorEventTypes(relay)).toEqual(["delivery.failed"]);
    expect(await newMail(relay, smtp)).toEqual([]);
    expect(relay.logs.filter((line) => line.msg.startsWith("Mail"))).toEqual([]);
  });
});
