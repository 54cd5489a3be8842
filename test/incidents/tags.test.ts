import { describe, expect, test } from "vitest";
import { type NewEvent, publishInTransaction, Relay } from "../../src/client/index.ts";
import { DAY } from "../../src/rules/duration.ts";
import { idsOf } from "../../src/runtime/collections.ts";
import { startAccess } from "../access/harness.ts";
import { times } from "../api/helpers.ts";
import { addEndpoint, pendingFallsTo } from "../delivery/harness.ts";
import { count, emptied } from "../durability/rows.ts";
import { drained, EVENT, setUp } from "../options/transaction-harness.ts";
import { ACCOUNT, ADMIN_KEY, databases } from "../support/relay.ts";

const clientOf = ({ url }: { url: string }, apiKey = ADMIN_KEY) => new Relay({ url, apiKey, retries: 0 });
const tagged = (tags: string[], fields: Partial<NewEvent> = {}) => ({ ...EVENT, tags, ...fields });

describe.each(databases)("on %s", (database) => {
  test("events and deliveries are listed by tag and by key, and a receiver sees neither", async () => {
    const relay = await startAccess({ database });
    const { receiver } = await addEndpoint(relay);
    const admin = clientOf(relay);
    const awkward = `é "q" \\ %_,{}`;
    const first = await admin.events.publish(
      tagged([" order:1041 ", awkward, "order:1041"], { idempotency_key: "paid 1041" }),
    );
    const [second, foreign] = await admin.events.publishBatch([
      tagged(["order:1041"], { type: "order.shipped" }),
      tagged(["order:1041"], { account: "other", idempotency_key: "paid 1041" }),
      tagged(["order:10410", "Order:1041"]),
    ]);
    const own = admin.forAccount(ACCOUNT);
    const found = async (listing: { all(): Promise<{ id: string }[]> }) => idsOf(await listing.all());

    expect(await admin.events.get(first.id)).toMatchObject({
      tags: ["order:1041", awkward],
      idempotency_key: "paid 1041",
    });
    expect(await found(admin.events.list({ tag: "order:1041", limit: 1 }))).toEqual([
      foreign?.id,
      second?.id,
      first.id,
    ]);
    expect(await found(own.events.list({ tag: "order:1041", type: "order.*" }))).toEqual([second?.id]);
    expect(await found(own.events.list({ tag: awkward }))).toEqual([first.id]);
    expect(await found(admin.events.list({ idempotency_key: "paid 1041", limit: 1 }))).toEqual([
      foreign?.id,
      first.id,
    ]);
    expect(await found(own.events.list({ idempotency_key: "paid 1041", tag: "order:1041" }))).toEqual([
      first.id,
    ]);
    expect(await own.deliveries.list({ tag: "order:1041", limit: 1 }).all()).toMatchObject([
      { event_id: second?.id },
      { event_id: first.id },
    ]);
    expect(JSON.stringify(await receiver.received(3))).not.toMatch(/order:1041|paid 1041/i);

    await relay.putMember("bo", { modules: ["invoice"] });
    const member = clientOf(relay, await relay.signIn({ account: ACCOUNT, member: "bo" }));
    const seen = await member.events.list({ tag: "order:1041" }).all();
    expect([idsOf(seen), seen[0]?.idempotency_key]).toEqual([[first.id], undefined]);
    expect(await member.deliveries.list({ tag: "order:1041" }).all()).toMatchObject([{ event_id: first.id }]);
    await admin.events.publish(tagged(["order:1041"], { type: "payroll.run" }));
    const resent = await relay.waitForDelivery({ event_id: first.id, status: "succeeded" });
    await admin.deliveries.resend(resent);
    const { next_cursor } = await member.deliveries.list({ tag: "order:1041", limit: 1 });
    expect(next_cursor, "names no event that is hidden").toContain(first.id);
    await expect(member.deliveries.list({ cursor: next_cursor ?? "" })).rejects.toMatchObject({
      param: "cursor",
    });
  });

  test("a very common tag pages through each match once, over many accounts and past long runs of others", async () => {
    const relay = await startAccess({ database });
    await addEndpoint(relay, [], { event_types: ["rare"] });
    const admin = clientOf(relay);
    const isRare = (n: number) => n < 130 || n > 2290;
    const events = times(2300, (n) => tagged(["eu"], { type: isRare(n) ? "rare" : "common" }));
    const ids: string[] = [];
    for (const at of [0, 1000, 2000])
      ids.push(...idsOf(await admin.events.publishBatch(events.slice(at, at + 1000))));
    const rare = ids.filter((_, n) => isRare(n)).reverse();
    await pendingFallsTo(relay, 0);
    const [oldest] = (await admin.deliveries.list({ event_id: ids[0] })).data;
    if (oldest) await admin.deliveries.resend(oldest);

    const own = admin.forAccount(ACCOUNT);
    expect(await own.events.list({ tag: "eu", type: "rare" })).toMatchObject({
      data: { length: 9 },
      has_more: true,
    });
    expect(idsOf(await own.events.list({ tag: "eu", type: "rare" }).all())).toEqual(rare);
    const deliveries = await own.deliveries.list({ tag: "eu", limit: 7 }).all();
    expect(deliveries.map((it) => it.event_id).sort()).toEqual([...rare, ids[0]].sort());

    const spread = await admin.events.publishBatch(
      times(400, (n) => tagged(["wide"], { account: `a${(n * 7) % 150}` })),
    );
    expect(idsOf(await admin.events.list({ tag: "wide" }).all())).toEqual(idsOf(spread).reverse());
  });

  test("tags go with their event, by retention or erasure", async () => {
    const relay = await startAccess({ database });
    const admin = clientOf(relay);
    await admin.events.publishBatch([tagged(["a", "b"]), tagged(["a"], { account: "other" })]);
    await admin.accounts.delete("other");
    expect([await count(relay, "event_tags"), await count(relay, "tagged")]).toEqual([1, 2]);
    // As a node of 0.1.0 would delete it.
    await relay.query(`delete from events where id = '${(await admin.events.publish(tagged(["c"]))).id}'`);
    relay.clock.advance(32 * DAY);
    expect((await admin.events.list({ tag: "a" })).data).toEqual([]);
    for (const table of ["event_tags", "tagged"]) await emptied(relay, table);
  });

  test("too many tags, and one that is empty or too long, are refused by name", async () => {
    const admin = clientOf(await startAccess({ database }));
    for (const [tags, param] of [
      [times(11, String), "tags"],
      [["a", " "], "tags.1"],
      [["x".repeat(129)], "tags.0"],
    ] as const)
      await expect(admin.events.publish(tagged([...tags]))).rejects.toMatchObject({ status: 400, param });
    const most = times(10, (n) => `${n}`.padEnd(128, "é"));
    expect((await admin.events.get((await admin.events.publish(tagged(most))).id)).tags).toEqual(most);
  });
});

describe.runIf(databases.includes("postgres"))("relay.publish()", () => {
  test("takes tags for its own event alone, which a rejected event keeps and a duplicate leaves behind", async () => {
    const { relay, app } = await setUp();
    const admin = clientOf(relay);
    await admin.eventTypes.put("strict", { schema: { type: "string" }, enforce_schema: true });
    const tags = [`a "b", {c} \\`, "NULL"];
    await app.query("begin isolation level serializable");
    const id = await publishInTransaction(app, tagged([...tags, "\u00a0NULL "], { idempotency_key: "once" }));
    await publishInTransaction(app, tagged(["twin"], { idempotency_key: "once" }));
    const plain = await publishInTransaction(app, EVENT);
    const rejected = await publishInTransaction(app, tagged(["NULL"], { type: "strict" }));
    await app.query("commit");
    await drained(relay);

    expect((await admin.events.list({ tag: "NULL" })).data).toMatchObject([{ id, tags }]);
    expect((await admin.events.get(plain)).tags).toEqual([]);
    expect((await admin.rejectedEvents.list({ tag: "NULL" })).data).toMatchObject([
      { id: rejected, tags: ["NULL"] },
    ]);
    expect((await admin.find("NULL")).data).toMatchObject([{ id }, { kind: "rejected_event", id: rejected }]);
    expect(await count(relay, `event_tags where account = '${ACCOUNT}'`)).toBe(2);
    await publishInTransaction(app, tagged(["waiting"]));
    await admin.accounts.delete(ACCOUNT);
    // The notice of the rejection is the operator's, and stays.
    expect(await relay.query("select account from event_tags")).toEqual([{ account: "_relay" }]);
    expect(await count(relay, "tagged")).toBe(1);
  });

  test("refuses bad tags", async () => {
    const { app } = await setUp();
    for (const tags of [times(11, String), [" "], [null], ["x".repeat(129)]]) {
      const call = app.query("select relay.publish('acme', 'a', '1', null, $1)", [tags]);
      await expect(call).rejects.toMatchObject({ code: "22023", message: expect.stringContaining("tags") });
    }
  });
});
