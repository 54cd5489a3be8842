import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { RawJson } from "../../src/client/index.ts";
import { openTarget } from "../../src/dispatch/open-target.ts";
import { payloadSlots } from "../../src/dispatch/slots.ts";
import type { Target } from "../../src/engine/read-lanes.ts";
import { SECOND } from "../../src/rules/duration.ts";
import type { Keyring } from "../../src/runtime/keyring.ts";
import { startAccess } from "../access/harness.ts";
import { ENDPOINTS, expectRefusal, PUBLISH, rawEvent, times, UNUSED_URL } from "../api/helpers.ts";
import { connect } from "../incidents/harness.ts";
import { startReceiver } from "../support/receiver.ts";
import { ACCOUNT, databases, startRelay } from "../support/relay.ts";
import { patch, tryCreate } from "./harness.ts";

test.each(databases)("the filled template is the body, and is what is signed, on %s", async (database) => {
  const [relay, receiver] = [await startRelay({ database }), await startReceiver()];
  const { endpoints } = connect(relay).forAccount(ACCOUNT);
  const template = new RawJson(
    '{ "text": "{{type}}: {{data.n}}", "n": "{{data.n}}", "channel": 9007199254740993 }',
  );
  const { id, secret = "" } = await endpoints.create({ url: receiver.url, event_types: ["*"], template });
  expect((await endpoints.list()).data[0]?.template).toEqual(template);

  await relay.request("POST", PUBLISH, { body: rawEvent('{"n":1.10}') });
  const [{ text, headers }] = await receiver.received();
  expect(text).toBe('{ "text": "invoice.paid: 1.10", "n": 1.10, "channel": 9007199254740993 }');
  new Webhook(secret).verify(text, headers);

  expect((await endpoints.update(id, { description: "kept" })).template).toEqual(template);
  expect((await endpoints.update(id, { template: null })).template).toBeNull();
  await relay.publish();
  expect(JSON.parse((await receiver.received(2))[1]?.text ?? "").data).toEqual({ amount: 4200 });
});

test("a body over the limit is a failed attempt, which a smaller template puts right", async () => {
  const [relay, receiver] = [await startRelay(), await startReceiver()];
  const endpoint = await relay.createEndpoint({
    url: receiver.url,
    template: new Array(100).fill("{{data}}"),
  });
  await relay.publish({ data: "x".repeat(30_000) });
  await relay.waitForDelivery({ status: "pending", error: "body_too_large" });
  await patch(relay, endpoint, { template: ["{{id}}"] });
  relay.clock.advance(6 * SECOND);
  await relay.waitForDelivery({ status: "succeeded", attempts: 2 });
  expect(receiver.requests).toHaveLength(1);
});

test("a bad template is refused, and a good one is hidden from a caller who lacks a module", async () => {
  const relay = await startAccess({});
  const refused = await tryCreate(relay, { url: UNUSED_URL, template: { a: "{{nope}}" } });
  expectRefusal(refused, "invalid_request", "template", "template has the unknown placeholder {{nope}}");

  const endpoint = await relay.createEndpoint({ url: UNUSED_URL, template: { a: "hidden" } });
  await patch(relay, endpoint, { template: { b: "hidden" } });
  await relay.putMember("ana");
  const { secret: key } = await relay.createKey("ana", ["webhooks:read", "order:read"]);
  for (const path of [ENDPOINTS, "/public/v1/audit_log"]) {
    expect((await relay.request("GET", path)).text).toContain("hidden");
    expect((await relay.request("GET", path, { key })).text).toMatch(/^(?!.*hidden).*"template"/);
  }
});

test("a large template is paced like a large payload, but holds slots only for its memory", () => {
  const slotsWith = (placeholders: number) => {
    const template = JSON.stringify(times(placeholders, (n) => `{{data.k${n}}}`));
    const { extraBytes, templateWork = 0 } = openTarget(
      { template } as Target,
      { open: () => ({}) } as unknown as Keyring,
    );
    const bytes = extraBytes?.(0) ?? 0;
    return { held: payloadSlots(bytes), paced: payloadSlots(bytes + templateWork) };
  };
  expect([slotsWith(48), slotsWith(150)]).toEqual([
    { held: 0, paced: 0 },
    { held: 0, paced: 6 },
  ]);
});
