// What becomes of an event from relay.publish() once its transaction has committed.

import { randomUUID } from "node:crypto";
import pg from "pg";
import { describe, expect, onTestFinished, test } from "vitest";
import { publishInTransaction, RawJson, Relay } from "../../src/client/index.ts";
import { DAY, HOUR, MINUTE } from "../../src/rules/duration.ts";
import { newId } from "../../src/rules/ids.ts";
import { ACCOUNTS, allRows, CATALOG } from "../access/harness.ts";
import { allPages, EVENTS, listed } from "../api/helpers.ts";
import { addEndpoint, eventIdOf } from "../delivery/harness.ts";
import { count, emptied } from "../durability/rows.ts";
import { whileTimePasses } from "../notices/harness.ts";
import { cli, remote, said } from "../support/cli.ts";
import { ACCOUNT, ADMIN_KEY, databases, startRelay } from "../support/relay.ts";
import { connect, drained, EVENT, publishText, setUp } from "./transaction-harness.ts";

const KEYED = { ...EVENT, idempotency_key: "order-7" };
const AMOUNTS = {
  schema: { properties: { amount: { type: "integer" } }, additionalProperties: false },
  enforce_schema: true,
};

describe.runIf(databases.includes("postgres"))("relay.publish()", () => {
  test("refuses a pool", async () => {
    const { storage } = await setUp();
    const pool = new pg.Pool({ connectionString: storage.url });
    onTestFinished(() => pool.end());
    await expect(publishInTransaction(pool, EVENT)).rejects.toThrow("not a pool");
    expect(await count(storage, "outbox")).toBe(0);
    const client = await pool.connect();
    await publishInTransaction(client, EVENT).finally(() => client.release());
  });

  test("gives one event for a key: in a transaction, in the outbox, in the log and over HTTP", async () => {
    const { relay, receiver, app } = await setUp();
    await app.query("begin");
    await publishInTransaction(app, KEYED);
    await app.query("rollback; begin");
    const id = await publishInTransaction(app, KEYED);
    expect(await publishInTransaction(app, KEYED)).toBe(id);
    const keyless = await publishInTransaction(app, EVENT);
    await app.query("commit");
    expect(await publishInTransaction(app, KEYED)).toBe(id);
    expect(await publishInTransaction(app, { ...KEYED, account: "globex" })).not.toBe(id);

    await drained(relay);
    expect(await publishInTransaction(app, KEYED)).toBe(id);
    expect(await relay.publish(KEYED)).toMatchObject({ id, duplicate: true });
    const overHttp = await relay.publish({ idempotency_key: "order 8" });
    expect(await publishInTransaction(app, { ...EVENT, idempotency_key: "order 8" })).toBe(overHttp.id);
    await drained(relay);
    expect(receiver.requests.map(eventIdOf).sort()).toEqual([id, keyless, overHttp.id].sort());
    expect(await count(relay, "outbox_keys")).toBe(0);

    await expect(publishInTransaction(app, { ...KEYED, data: 1 })).rejects.toMatchObject({
      code: "23505",
      message: expect.stringContaining(id),
    });
    for (const idempotency_key of ["", "é".repeat(256)])
      await expect(publishInTransaction(app, { ...EVENT, idempotency_key })).rejects.toMatchObject({
        code: "22023",
      });
    await app.query("select relay.publish('acme', 'a', '1', null)");
  });

  test("with one key in open transactions, waits for nobody, delivers once, and keeps what differs", async () => {
    const { storage, relay, receiver, app } = await setUp();
    const apps = [app, await connect(storage.url), await connect(storage.url)];
    const ids = [];
    for (const [index, each] of apps.entries()) {
      await each.query("begin");
      ids.push(await publishInTransaction(each, index === 2 ? { ...KEYED, data: 2 } : KEYED));
    }
    for (const each of apps) await each.query("commit");
    await drained(relay);
    expect(receiver.requests.map(eventIdOf)).toEqual([ids[0]]);
    expect((await relay.request("GET", "/admin/v1/rejected_events")).body.data).toMatchObject([
      { id: ids[2], reason: "idempotency_conflict", idempotency_key: "order-7", data: 2 },
    ]);
    const command = cli(remote(relay));
    expect(await command("events send", (await command("events rejected")).stdout)).toMatchObject(
      said(/^Sent evt_/),
    );
  });

  test("with keys, serializable transactions do not abort each other, and a repeat is still one event", async () => {
    const { storage, relay, receiver, app } = await setUp();
    const apps = [app, await connect(storage.url)];
    for (let round = 0; round < 2; round++) {
      for (const [index, each] of apps.entries()) {
        await each.query("begin isolation level serializable");
        await publishInTransaction(each, { ...EVENT, idempotency_key: `${index}` });
      }
      for (const each of apps) await each.query("commit");
    }
    await drained(relay);
    expect(receiver.requests).toHaveLength(2);
  });

  test("takes a key under the grant of the three-argument function, and under no other", async () => {
    const { storage, app } = await setUp();
    const role = `app_${randomUUID().replaceAll("-", "")}`;
    await storage.query(`create role ${role}; grant usage on schema relay to ${role}`);
    await app.query(`set role ${role}`);
    await expect(publishInTransaction(app, KEYED)).rejects.toThrow("permission denied for function publish");
    await storage.query(`grant execute on function relay.publish(text, text, text) to ${role}`);
    expect(await publishInTransaction(app, KEYED)).toBe(await publishInTransaction(app, KEYED));
  });

  test("takes the ids and types that the API takes", async () => {
    const { relay, app } = await setUp();
    for (const account of ["auth0|5f7c8ec7", "ana+test@example.com", "-V1StGXR8_Z5", "_V1StGXR8"]) {
      const id = await publishText(app, account, "v2.account[identity].updated", "1");
      await drained(relay);
      expect(await listed(relay, EVENTS, account)).toEqual([id]);
    }
  });

  test("keeps data that breaks an enforced schema aside, tells the operator, and gives it back", async () => {
    const { relay, receiver, app } = await setUp();
    const operator = await addEndpoint(relay, [], { account: "_relay" });
    await relay.request("PUT", `${CATALOG}/${EVENT.type}`, { body: AMOUNTS });
    // The notice is not judged by a schema of the application's, which would reject it without end.
    await relay.request("PUT", `${CATALOG}/event.rejected`, { body: AMOUNTS });
    const texts = ['{"amount": "4200",\n "id":9007199254740993}', String.raw`{"\u0000\ud800":1}`];
    const ids = [];
    for (const text of [...texts, '{"amount":1}'])
      ids.push(await publishText(app, ACCOUNT, EVENT.type, text));
    await drained(relay);
    expect(receiver.requests.map(eventIdOf)).toEqual([ids[2]]);
    expect(await listed(relay, EVENTS, ACCOUNT)).toEqual([ids[2]]);

    const notices = operator.receiver.requests.map(({ text }) => JSON.parse(text));
    const notice = notices.find(({ data }) => data.event_id === ids[0]);
    expect([notices.length, notice.type]).toEqual([2, "event.rejected"]);
    expect(notice.data).toMatchObject({
      account: ACCOUNT,
      event_type: EVENT.type,
      reason: "schema_violation",
      detail: "data.id is not allowed, by the schema of invoice.paid.",
    });
    expect((await relay.request("GET", notice.data.path)).text).toContain(`"data":${texts[0]}}`);
    const client = new Relay({ url: relay.url, apiKey: ADMIN_KEY });
    expect((await client.rejectedEvents.get(String(ids[0]))).data).toEqual(new RawJson(String(texts[0])));
    expect(await client.rejectedEvents.list({ account: "globex" }).all()).toEqual([]);

    await relay.request("DELETE", `${CATALOG}/${EVENT.type}`);
    const command = cli(remote(relay));
    const { stdout } = await command("events rejected");
    expect(await command("events send", stdout)).toMatchObject(said(/^Sent 2 events/));
    expect(await command("events send", stdout)).toMatchObject(said(/^Sent 0 events/));
    const bodies = (await receiver.received(3)).map(({ text }) => text).join();
    for (const text of texts) expect(bodies).toContain(`"data":${text}}`);
  });

  test("a rejected event goes with its account, or when retention ends", async () => {
    const { relay, app } = await setUp();
    await relay.request("PUT", `${CATALOG}/${EVENT.type}`, { body: AMOUNTS });
    for (const account of [ACCOUNT, "unheard-of"]) {
      await publishInTransaction(app, { ...KEYED, account, data: { amount: `private to ${account}` } });
      await publishInTransaction(app, { ...EVENT, account: ACCOUNT });
    }
    await drained(relay);
    expect((await relay.request("DELETE", `${ACCOUNTS}/unheard-of`)).status).toBe(204);
    expect((await allRows(relay)).join()).not.toContain("private to unheard-of");
    expect(await count(relay, "rejected_events")).toBe(1);

    relay.clock.advance(31 * DAY);
    expect(await listed(relay, "/admin/v1/rejected_events")).toEqual([]);
    const left = "(select id from rejected_events union all select id from arrivals) as kept";
    await whileTimePasses(relay, "the purge", async () => (await count(relay, left)) === 0);
  });

  test("an event that commits late is found by a sync that has already seen later ones", async () => {
    const { relay, app } = await setUp();
    await app.query("begin");
    const late = [
      await publishInTransaction(app, EVENT),
      await publishInTransaction(app, { ...EVENT, type: "a" }),
    ];
    relay.clock.advance(HOUR);
    const seen = await relay.publish();
    await app.query("commit");
    relay.clock.advance(MINUTE);
    const committedBy = relay.clock.now();
    await drained(relay);
    const next = await relay.publish();

    const after = `${EVENTS}?updated_after=${seen.created_at}`;
    const pages = await allPages<{ id: string }>(relay, after, 1);
    expect(pages.flatMap((page) => page.data.map(({ id }) => id))).toEqual([next.id, late[1], late[0]]);
    expect(await listed(relay, `${after}&type=a`, ACCOUNT)).toEqual([late[1]]);
    expect(await listed(relay, after, "globex")).toEqual([]);
    expect(await listed(relay, `${EVENTS}?updated_before=${new Date(committedBy).toISOString()}`)).toEqual([
      seen.id,
    ]);

    const { body } = await relay.request<{ created_at: string; updated_at: string }>(
      "GET",
      `${EVENTS}/${late[0]}`,
    );
    expect(body.created_at < seen.created_at).toBe(true);
    expect(Date.parse(body.updated_at)).toBeGreaterThanOrEqual(committedBy);
    expect(await listed(relay, `${EVENTS}?updated_after=${body.updated_at}`)).not.toContain(late[0]);
  });
});

test.each(databases)(
  "a notice shows when it entered the log, however long it waited, on %s",
  async (database) => {
    const stopped = await startRelay({ database });
    await stopped.stop();
    const { storage, clock } = stopped;
    const raisedAt = clock.now();
    const id = newId("evt", raisedAt);
    await storage.query(
      `insert into outbox values ('${id}', '_relay', 'endpoint.failing', ${raisedAt}, '{}')`,
    );
    clock.advance(HOUR);
    const relay = await startRelay({ storage, clock });
    await emptied(storage, "outbox");

    const listedAfter = (time: number) =>
      listed(relay, `${EVENTS}?updated_after=${new Date(time).toISOString()}`);
    for (const time of [raisedAt - 1, raisedAt + 1000, raisedAt + 1001, raisedAt + HOUR - 1])
      expect(await listedAfter(time)).toEqual([id]);
    expect(await listedAfter(raisedAt + HOUR)).toEqual([]);
  },
);
