// "That event was wrong."

import { describe, expect, test } from "vitest";
import { publishInTransaction } from "../../src/client/index.ts";
import { DAY, SECOND } from "../../src/rules/duration.ts";
import { REPLAY_STATUSES } from "../../src/rules/replays.ts";
import { allRows } from "../access/harness.ts";
import {
  addEndpoint,
  firstAttempt,
  lanesAreReleased,
  nextAttempt,
  publishMany,
  setUp,
} from "../delivery/harness.ts";
import { count, emptied } from "../durability/rows.ts";
import { createPostgres } from "../nodes/harness.ts";
import { whileTimePasses } from "../notices/harness.ts";
import { drained, EVENT, setUp as setUpTransaction } from "../options/transaction-harness.ts";
import { clientOf, replay } from "../replay/harness.ts";
import { cli, refused, remote, said } from "../support/cli.ts";
import { ACCOUNT, databases, startRelay } from "../support/relay.ts";
import { waitFor } from "../support/wait.ts";
import { connect, dataAt } from "./harness.ts";

const everything = (endpoint_id: string) => ({ endpoint_id, status: [...REPLAY_STATUSES], since: "1d" });

describe.each(databases)("on %s", (database) => {
  test("cancelling the head frees an ordered line, no replay brings it back, and a resend does", async () => {
    const { relay, endpoint, receiver } = await setUp(database, [500, 200], { ordered: true });
    const [client, run] = [clientOf(relay), cli(remote(relay))];
    const head = await relay.waitForDelivery({
      event_id: (await relay.publish({ data: "wrong" })).id,
      attempts: 1,
    });
    const next = await relay.publish({ data: "right" });

    expect(await run(`deliveries cancel ${head.id}`)).toMatchObject(said(/^Cancelled dlv_\w+\.\n$/));
    const sent = await relay.waitForDelivery({ event_id: next.id, status: "succeeded" });
    const cancelled = {
      status: "failed",
      error: "cancelled",
      attempts: 1,
      next_attempt_at: null,
      on_the_wire: false,
    };
    expect(await client.deliveries.cancel(head.id)).toMatchObject(cancelled);
    await expect(client.deliveries.cancel(sent.id)).rejects.toMatchObject({ status: 409 });
    expect(await relay.deliveries({ status: "failed" })).toMatchObject([{ id: head.id }]);
    for (const filter of [{}, { event_type: "invoice.*" }])
      expect(await relay.deliveries({ status: "failed", latest: "true", ...filter })).toEqual([]);
    expect(await client.stats()).toMatchObject({ unresolved: 0, pending: 0 });
    expect(await replay(client, { ...everything(endpoint.id), status: ["failed", "missed"] })).toMatchObject({
      matched: 0,
    });

    expect(await run(`deliveries replay ${head.id}`)).toMatchObject({ code: 0 });
    await relay.waitForDelivery({ event_id: head.event_id, retry_number: 1, status: "succeeded" });
    expect(await run(`deliveries replay ${head.id}`)).toMatchObject(said(/already resent/));
    expect(dataAt(receiver)).toEqual(["wrong", "right", "wrong"]);
    expect((await relay.request("GET", "/metrics")).text).toContain(
      'relay_closures_total{reason="cancelled"} 1\n',
    );
  });

  test("the answer tells what was on the wire, which is then logged, from what was only in memory", async () => {
    const { relay, endpoint, receiver } = await setUp(database, ["hang", 200], { max_concurrency: 1 });
    const client = connect(relay);
    for (const data of [1, 2, 3]) await relay.publish({ data });
    await receiver.received();
    const [third, second, first] = (await relay.deliveries()).map(({ id }) => id) as [string, string, string];

    expect(await client.deliveries.cancel(second)).toMatchObject({ on_the_wire: false });
    expect(await client.deliveries.cancel(first)).toMatchObject({ on_the_wire: true, attempts: 0 });
    receiver.release(410);
    await relay.waitForDelivery({ id: third, status: "succeeded" });
    expect(await relay.waitForDelivery({ id: first, attempts: 1 })).toMatchObject({
      status: "failed",
      error: "cancelled",
    });
    expect((await client.deliveries.attempts(first)).data).toMatchObject([{ response_status_code: 410 }]);
    expect(await relay.endpoint(endpoint.id)).toMatchObject({ status: "enabled", failing_since: null });
    expect(dataAt(receiver)).toEqual([1, 3]);

    relay.clock.advance(31 * DAY);
    await whileTimePasses(relay, "the purge", async () => Number(await count(relay, "cancellations")) === 0);
  });

  test("a cancelled event is closed at every endpoint, and no replay sends it to any", async () => {
    const relay = await startRelay({ database });
    const client = clientOf(relay);
    const [done, gone, hanging, paused, disabled] = [
      await addEndpoint(relay),
      await addEndpoint(relay, [410]),
      await addEndpoint(relay, ["hang"]),
      await addEndpoint(relay, [], { paused: true }),
      await addEndpoint(relay, [], { status: "disabled" }),
    ] as const;
    const { id } = await relay.publish();
    await relay.waitForDelivery({ endpoint_id: done.endpoint.id, status: "succeeded" });
    await relay.waitForDelivery({ endpoint_id: gone.endpoint.id, status: "failed" });
    await hanging.receiver.received();

    const { cancelled } = await client.events.cancel(id);
    expect(Object.fromEntries(cancelled.map((each) => [each.endpoint_id, each.on_the_wire]))).toEqual({
      [hanging.endpoint.id]: true,
      [paused.endpoint.id]: false,
    });
    expect(await client.events.get(id)).toMatchObject({ cancelled_at: expect.any(String), erased_at: null });
    expect(await relay.deliveries({ status: "failed", latest: "true" })).toEqual([]);
    const skipped = [];
    for (const { endpoint } of [done, gone, hanging, paused, disabled]) {
      await client.endpoints.update(endpoint.id, { status: "enabled", paused: false });
      const job = await replay(client, everything(endpoint.id));
      expect(job.queued).toBe(0);
      skipped.push(job.skipped);
    }
    expect(skipped).toEqual([{ event_cancelled: 1 }, {}, {}, {}, {}]);
    expect(paused.receiver.requests).toEqual([]);
  });

  test("a cancelled delivery counts as failed in its replay's results", async () => {
    const { relay, endpoint } = await setUp(database);
    const client = clientOf(relay);
    await firstAttempt(relay);
    await client.endpoints.update(endpoint.id, { paused: true });
    const { id } = await replay(client, { status: "succeeded" });
    await client.deliveries.cancel((await relay.waitForDelivery({ status: "pending" })).id);
    expect((await client.replays.get(id)).results).toEqual({ pending: 0, succeeded: 0, failed: 1 });
  });

  test("a person is forgotten: their events' data and the responses go, and nothing sends them again", async () => {
    const echo = ({ text }: { text: string }) => ({ status: 500, body: text });
    const { relay, endpoint, receiver } = await setUp(database, [echo, echo, echo, "hang"]);
    const [client, run] = [clientOf(relay), cli(remote(relay))];
    const theirs = { data: { name: "Zyxomma" }, tags: ["user:7"], idempotency_key: "signup 7" };
    const retried = await relay.waitForDelivery({ event_id: (await relay.publish(theirs)).id, attempts: 1 });
    await nextAttempt(relay, retried);
    const kept = await firstAttempt(relay);
    const late = await relay.publish({ ...theirs, idempotency_key: null });
    await receiver.received(4);
    const now = relay.clock.now();
    await relay.query(
      `insert into rejected_events values ('evt_1', '${ACCOUNT}', 'a', null, 'schema_violation', '', ${now}, ${now}, '"Zyxomma"')`,
    );

    const stranger = client.forAccount("other").events;
    for (const act of [stranger.cancel, stranger.erase])
      await expect(act(late.id)).rejects.toMatchObject({ status: 404 });
    expect(await run("events erase --tag user:7 --account acne --yes")).toMatchObject(
      refused("No such account"),
    );
    expect(await run("events erase")).toMatchObject(refused("either an event's id or --tag"));
    expect(await run("events erase --tag user:7")).toMatchObject(
      refused("2 events in the account acme. Add --yes"),
    );
    expect(await run("events erase --tag user:7 --yes")).toMatchObject(said(/^Erased 2 events/));
    await client.events.erase("evt_1");
    receiver.release({ status: 200, body: "Thanks, Zyxomma" });
    await relay.waitForDelivery({ event_id: late.id, attempts: 1, error: "cancelled" });

    expect((await allRows(relay)).filter((row) => row.includes("Zyxomma"))).toEqual([]);
    const event = await client.events.get(retried.event_id);
    expect(event).toMatchObject({
      type: "invoice.paid",
      tags: ["user:7"],
      data: { text: "null" },
      erased_at: expect.any(String),
    });
    const attempt = { response_status_code: 500, response_body: null };
    expect((await client.deliveries.attempts(retried.id)).data).toMatchObject([attempt, attempt]);
    expect(await client.deliveries.get(kept.id)).toMatchObject({
      response_body: expect.stringContaining("4200"),
    });

    expect(await relay.publish(theirs)).toMatchObject({ id: event.id, duplicate: true });
    await expect(client.deliveries.resend(retried)).rejects.toMatchObject({
      status: 404,
      message: expect.stringContaining("erased"),
    });
    const filtered = await addEndpoint(relay, [], { filter: { name: "Zyxomma" } });
    for (const { id } of [endpoint, filtered.endpoint])
      expect(await replay(client, { ...everything(id), status: ["failed", "missed"] })).toMatchObject({
        matched: 0,
      });
    await client.events.erase(event.id);
    expect((await client.auditLog.list({ target_id: event.id })).data).toMatchObject([
      { action: "event.erased" },
    ]);
  });

  test("a delivery of an erased event that is queued all the same is closed, and holds up no line", async () => {
    const { relay, endpoint, receiver } = await setUp(database, [], { ordered: true, paused: true });
    const { id } = await relay.publish();
    await relay.publish({ data: "next" });
    await relay.stop();
    await relay.query(`update events set data = '' where id = '${id}'`);
    const restarted = await startRelay({ storage: relay.storage });
    await connect(restarted).endpoints.update(endpoint.id, { paused: false });
    await restarted.waitForDelivery({ event_id: id, error: "cancelled" });
    await receiver.received();
    expect(dataAt(receiver)).toEqual(["next"]);
  });

  test("an erasure reaches more responses than one step takes", async () => {
    const { relay, endpoint } = await setUp(database, [{ status: 200, body: "Zyxomma" }]);
    const { id, event_id } = await firstAttempt(relay);
    const numbers =
      "with recursive numbers (n) as (select 1 union all select n + 1 from numbers where n < 600)";
    await relay.query(`${numbers} insert into deliveries
      select '${id}' || n, '${ACCOUNT}', '${endpoint.id}', '${event_id}', 'a', 'a', 1, n, 1, 0, 0, 'succeeded', null, true from numbers`);
    await relay.query(`${numbers} insert into attempts
      select '${id}' || n, 1, 0, '', 200, 0, 0, 0, 0, 0, null, null, 'Zyxomma', false from numbers`);
    await connect(relay).events.erase(event_id);
    expect([
      await count(relay, "attempts"),
      await count(relay, "attempts where response_body is not null"),
    ]).toEqual([601, 0]);
  });
});

describe.runIf(databases.includes("postgres"))("with PostgreSQL", () => {
  test("the node that owns the lane answers for a cancel at another, and one that is silent counts as a yes", async () => {
    const storage = await createPostgres();
    // It listens in another database, where nothing is ever said.
    const owner = await startRelay({
      storage,
      env: { RELAY_DATABASE_LISTEN_URL: (await createPostgres()).url },
    });
    const other = connect(await startRelay({ storage }));
    const { receiver } = await addEndpoint(owner, ["hang", 200], { max_concurrency: 1 });
    await publishMany(owner, 4);
    await receiver.received();
    const [last, third, second, first] = (await owner.deliveries()).map(({ id }) => id) as [
      string,
      string,
      string,
      string,
    ];

    // The owner's clock stands still, so it does not look.
    expect(await other.deliveries.cancel(third)).toMatchObject({ on_the_wire: true });
    const answers = Promise.all([first, second].map(other.deliveries.cancel));
    await waitFor("the questions", async () => Number(await count(owner, "cancellations")) === 3);
    owner.clock.advance(SECOND / 4);
    expect(await answers).toMatchObject([{ on_the_wire: true }, { on_the_wire: false }]);
    receiver.release();
    await owner.waitForDelivery({ id: last, status: "succeeded" });
    await lanesAreReleased(owner);
    expect(receiver.requests).toHaveLength(2);
  });

  test("an event that is still in the outbox can be cancelled and erased", async () => {
    const { relay, app, endpoint } = await setUpTransaction();
    const client = connect(relay);
    await client.endpoints.update(endpoint.id, { paused: true });
    expect((await client.events.cancel(await publishInTransaction(app, EVENT))).cancelled).toHaveLength(1);
    const id = await publishInTransaction(app, EVENT);
    await client.events.erase(id);
    expect(await client.events.get(id)).toMatchObject({ data: { text: "null" } });
    expect(await count(relay, "queue")).toBe(0);
  });

  test("relay.publish() takes an erased event's key as a repeat, and a tag finds rejected events to erase", async () => {
    const { relay, app, receiver } = await setUpTransaction();
    const event = { ...EVENT, idempotency_key: "k", tags: ["user:7"] };
    await connect(relay).eventTypes.put("strict", {
      enforce_schema: true,
      schema: { additionalProperties: false },
    });
    const id = await publishInTransaction(app, event);
    await publishInTransaction(app, {
      ...event,
      type: "strict",
      data: { Zyxomma: 1 },
      idempotency_key: "other",
    });
    await drained(relay);
    expect(await cli(remote(relay))("events erase --tag user:7 --yes")).toMatchObject(
      said(/^Erased 2 events/),
    );
    expect(await publishInTransaction(app, event)).toBe(id);
    await emptied(relay, "outbox");
    expect((await allRows(relay)).filter((row) => row.includes("Zyxomma"))).toEqual([]);
    expect(receiver.requests).toHaveLength(1);
  });
});
