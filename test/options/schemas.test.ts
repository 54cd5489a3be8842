import { expect, test } from "vitest";
import { BATCH, EVENTS, event, expectRefusal, listed, PUBLISH, times } from "../api/helpers.ts";
import { databases, startRelay } from "../support/relay.ts";

const TYPE = "/admin/v1/event_types/invoice.paid";
const schema = { type: "object", required: ["amount"], properties: { amount: { type: "integer" } } };
const bad = event({ data: { amount: "4200" } });

test.each(databases)(
  "an enforced schema refuses only the requests that break it, on %s",
  async (database) => {
    const relay = await startRelay({ database });
    const publish = (body: object) => relay.request("POST", PUBLISH, { body });
    await relay.request("PUT", TYPE, { body: { schema } });
    const early = { ...bad, idempotency_key: "early" };
    expect((await publish(early)).status).toBe(202);

    const put = await relay.request("PUT", TYPE, { body: { schema, enforce_schema: true } });
    expect(put.body).toMatchObject({ schema, enforce_schema: true });
    expectRefusal(await publish(bad), "invalid_request", "data.amount", "must be integer");
    expect((await publish(early)).body.duplicate).toBe(true);
    const events = [event({ idempotency_key: "free" }), event({ data: {} })];
    expectRefusal(
      await relay.request("POST", BATCH, { body: { events } }),
      "invalid_request",
      "events.1.data.amount",
      "is required",
    );
    expect(await listed(relay, EVENTS)).toHaveLength(1);

    // Sent together, they share transactions.
    await relay.request("PUT", "/admin/v1/event_types/loop", {
      body: { schema: { $ref: "#" }, enforce_schema: true },
    });
    const mixed = times(5, () => [event(), bad, { ...bad, type: "loop" }, { ...bad, type: "other" }]).flat();
    const answers = await Promise.all(mixed.map(publish));
    expect(answers.map(({ status }) => status)).toEqual(times(5, () => [202, 400, 400, 202]).flat());
    expect(await listed(relay, EVENTS)).toHaveLength(11);
    expect((await publish(event({ idempotency_key: "free" }))).body.duplicate).toBe(false);

    await relay.request("DELETE", TYPE);
    expect((await publish(bad)).status).toBe(202);
  },
);

test("a schema that cannot be enforced is refused", async () => {
  const relay = await startRelay();
  const unusable = [
    undefined,
    "object",
    { type: "text" },
    { pattern: "(" },
    { multipleOf: 0 },
    { $ref: "#/$defs/none" },
  ];
  for (const each of unusable) {
    const answer = await relay.request("PUT", TYPE, { body: { schema: each, enforce_schema: true } });
    expectRefusal(answer, "invalid_request", "schema");
  }
  expect((await relay.request("GET", "/public/v1/event_types")).body.data).toEqual([]);
});
