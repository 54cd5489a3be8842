import { createRequire } from "node:module";
import { describe, expect, test } from "vitest";
import { DAY, HOUR, SECOND } from "../../src/rules/duration.ts";
import type { Published } from "../support/api.ts";
import { databases } from "../support/relay.ts";
import {
  type BuiltIn,
  eventIdOf,
  firstAttempt,
  lastOf,
  nextAttempt,
  PROFILES,
  publishText,
  resend,
  rotateSecret,
  sendTest,
  setUp,
  verifies,
} from "./harness.ts";

const github: { examples: unknown[] }[] = createRequire(import.meta.url)("@octokit/webhooks-examples");

/** Indented, so that a payload that was parsed and written again would differ. */
const REAL_PAYLOADS = github.flatMap(({ examples }) => examples.map((each) => JSON.stringify(each, null, 1)));

const AWKWARD_PAYLOADS = [
  '{"z":1,"10":2,"id":9007199254740993,"p":1.10,"e":1e400,"n":-0}',
  '{"nul":"\\u0000","half":"\\ud800","family":"👩‍👩‍👧‍👦","__proto__":{"a":1}}',
  "null",
];

function envelope(profile: BuiltIn, { id, created_at }: Published, data: string): string {
  const seconds = Math.floor(Date.parse(created_at) / SECOND);
  const time = profile === "standard" ? `"timestamp":"${created_at}"` : `"created":${seconds}`;
  return `{"id":"${id}","type":"invoice.paid",${time},"data":${data}}`;
}

describe.each(databases)("on %s", (database) => {
  describe.each(PROFILES)("the %s profile", (profile) => {
    test("delivers all 329 of GitHub's example payloads byte for byte, and signed", async () => {
      const { relay, receiver, endpoint } = await setUp(database, [], { profile });
      const published = REAL_PAYLOADS.map(async (data) => {
        const event = await publishText(relay, data);
        return [event.id, envelope(profile, event, data)] as const;
      });
      const bodies = new Map(await Promise.all(published));

      const requests = await receiver.received(329);
      expect(bodies.size).toBe(329);
      expect(new Map(requests.map((request) => [eventIdOf(request), request.text]))).toEqual(bodies);
      const now = relay.clock.now();
      expect(requests.filter((request) => !verifies(profile, request, endpoint.secret, now))).toEqual([]);
    });

    test("keeps awkward data intact on a retry and a resend", async () => {
      const { relay, receiver } = await setUp(database, [], { profile });
      for (const data of AWKWARD_PAYLOADS) {
        receiver.answer(500, 200);
        const event = await publishText(relay, data);
        const delivery = await relay.waitForDelivery({ event_id: event.id, attempts: 1 });
        const resent = await resend(relay, await nextAttempt(relay, delivery));
        await relay.waitForDelivery({ id: resent.body.id, status: "succeeded" });

        const body = Buffer.from(envelope(profile, event, data));
        const headers = { "content-type": "application/json", "content-length": `${body.length}` };
        expect(receiver.requests.splice(0)).toMatchObject(Array(3).fill({ method: "POST", body, headers }));
      }
    });

    test("signs a first attempt, a late retry, a resend and a test afresh", async () => {
      const { relay, receiver, endpoint } = await setUp(database, [500, 200], { profile });
      const lastVerifiesAt = (time: number) =>
        verifies(profile, lastOf(receiver.requests), endpoint.secret, time);

      const delivery = await firstAttempt(relay);
      expect(lastVerifiesAt(relay.clock.now())).toBe(true);
      relay.clock.advance(DAY);
      await nextAttempt(relay, delivery);
      expect(lastVerifiesAt(relay.clock.now())).toBe(true);
      relay.clock.advance(DAY);
      const resent = await resend(relay, delivery);
      await relay.waitForDelivery({ id: resent.body.id, status: "succeeded" });
      expect(lastVerifiesAt(relay.clock.now())).toBe(true);

      const ids = (header: string) => receiver.requests.map((request) => request.headers[header]);
      expect(ids(profile === "standard" ? "webhook-id" : "relay-event-id")).toEqual(
        Array(3).fill(delivery.event_id),
      );
      if (profile === "relay")
        expect(ids("relay-delivery-id")).toEqual([delivery.id, delivery.id, resent.body.id]);

      await sendTest(relay, endpoint);
      expect(lastVerifiesAt(relay.clock.now())).toBe(true);
      expect(lastVerifiesAt(relay.clock.now() + HOUR)).toBe(false);
    });

    test("signs with a rotated secret only until its overlap ends", async () => {
      const { relay, receiver, endpoint } = await setUp(database, [], { profile });
      const secrets = [endpoint.secret];
      const whichVerify = async () => {
        await firstAttempt(relay);
        return secrets.map((secret) =>
          verifies(profile, lastOf(receiver.requests), secret, relay.clock.now()),
        );
      };

      expect(await whichVerify()).toEqual([true]);
      secrets.push(await rotateSecret(relay, endpoint, { overlap: "1s" }));
      expect(await whichVerify()).toEqual([true, true]);
      relay.clock.advance(SECOND);
      secrets.push(await rotateSecret(relay, endpoint));
      expect(await whichVerify()).toEqual([false, true, true]);
      relay.clock.advance(DAY - 1);
      expect(await whichVerify()).toEqual([false, true, true]);
      relay.clock.advance(1);
      expect(await whichVerify()).toEqual([false, false, true]);
    });
  });

  test("a retry is signed with the secret of its own time", async () => {
    const { relay, receiver, endpoint } = await setUp(database, [500, 200]);
    const delivery = await firstAttempt(relay);
    const secrets = [endpoint.secret, await rotateSecret(relay, endpoint, { overlap: "0s" })];
    await nextAttempt(relay, delivery);
    const retry = lastOf(receiver.requests);
    expect(secrets.map((secret) => verifies("standard", retry, secret, relay.clock.now()))).toEqual([
      false,
      true,
    ]);
  });

  test("a test event is answered with its attempt, is not retried, and leaves health alone", async () => {
    const { relay, receiver, endpoint } = await setUp(database, [{ status: 410, body: "gone" }, 500, 200]);
    expect(await sendTest(relay, endpoint)).toMatchObject({
      number: 1,
      url: endpoint.url,
      response_status_code: 410,
      response_body: "gone",
      error: null,
    });
    expect(JSON.parse(lastOf(receiver.requests).text)).toMatchObject({ type: "relay.test" });
    expect(await relay.endpoint(endpoint.id)).toMatchObject({ status: "enabled", failing_since: null });
    expect(await relay.deliveries({ status: "pending" })).toEqual([]);

    await firstAttempt(relay);
    expect(await sendTest(relay, endpoint)).toMatchObject({ response_status_code: 200 });
    expect((await relay.endpoint(endpoint.id)).failing_since).not.toBeNull();
  });
});
