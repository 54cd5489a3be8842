import { randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { publishInTransaction } from "../../src/client/index.ts";
import { MINUTE } from "../../src/rules/duration.ts";
import { LIMITS } from "../../src/rules/limits.ts";
import { addEndpoint, eventIdOf } from "../delivery/harness.ts";
import { count } from "../durability/rows.ts";
import { runProgram } from "../support/process.ts";
import { ACCOUNT, databases, startRelay } from "../support/relay.ts";
import { connect, drained, EVENT, publishText, setUp } from "./transaction-harness.ts";

const nested = (depth: number, inside = "") => "[".repeat(depth) + inside + "]".repeat(depth);
const ofSize = (bytes: number) => `"${"é".repeat(bytes / 2 - 1)}"`;

describe.runIf(databases.includes("postgres"))("relay.publish()", () => {
  test("delivers what commits, and nothing that is rolled back", async () => {
    const { relay, receiver, app } = await setUp();
    await app.query("begin");
    const undone = await publishInTransaction(app, EVENT);
    await app.query("rollback; begin; savepoint partly");
    await publishInTransaction(app, EVENT);
    await app.query("rollback to partly");
    const id = await publishInTransaction(app, EVENT);
    await app.query("commit");

    await drained(relay);
    expect(receiver.requests.map(eventIdOf)).toEqual([id]);
    expect((await relay.request("GET", `/public/v1/events/${undone}`)).status).toBe(404);
    const { body } = await relay.request("GET", `/public/v1/events/${id}`);
    expect(body).toMatchObject({ ...EVENT, module: "invoice" });
    expect(id).toMatch(/^evt_[0-9A-Za-z]{22}$/);
  });

  test("delivers what was committed while Relay was down, in order", async () => {
    const { storage, relay, app } = await setUp();
    const { receiver } = await addEndpoint(relay, [], { account: "ledger", ordered: true });
    await relay.stop();
    const { rows } = await app.query(
      "select relay.publish('ledger', 'entry.made', n::text) as id from generate_series(1, 600) as n",
    );
    await startRelay({ storage });
    expect((await receiver.received(600)).map(eventIdOf)).toEqual(rows.map(({ id }) => id));
  });

  test("held open for a minute, delays neither events nor a start, and is not skipped", async () => {
    const { storage, relay, receiver, app } = await setUp();
    await app.query("begin");
    const held = await publishInTransaction(app, EVENT);

    const other = await connect(storage.url);
    const first = await publishInTransaction(other, EVENT);
    await drained(relay);
    await relay.stop();
    const restarted = await startRelay({ storage, clock: relay.clock });
    restarted.clock.advance(MINUTE);
    const { id: second } = await restarted.publish();
    await drained(restarted);
    expect(receiver.requests.map(eventIdOf)).toEqual([first, second]);

    await app.query("commit");
    await drained(restarted);
    expect(receiver.requests.map(eventIdOf)).toEqual([first, second, held]);
  });

  test("raises on bad arguments, and names the cause", async () => {
    const { storage, app } = await setUp();
    const refuses = (code: string, words: string, ...values: (string | null)[]) =>
      expect(publishText(app, ...values), values.join().slice(0, 50)).rejects.toMatchObject({
        code,
        message: expect.stringContaining(words),
      });

    for (const account of [null, "", "_relay", "a b", "acme\n", "é", "a".repeat(129)])
      await refuses("22023", "account must be", account, "a", "1");
    for (const type of [null, "", "a*", "a\n", "a".repeat(201)])
      await refuses("22023", "type must be", ACCOUNT, type, "1");
    await refuses("22023", "not NULL", ACCOUNT, "a", null);
    for (const data of ["", "{", "{'a':1}", "1 2", "NaN", "01", '"a\nb"', '1,"id":"evt_x"'])
      await refuses("22P02", "json", ACCOUNT, "a", data);
    await refuses("54000", "at most 1 MiB", ACCOUNT, "a", ofSize(LIMITS.dataBytes + 2));
    for (const data of [nested(257), nested(256, "{}"), `["\\\\",${nested(256)}]`, nested(100_000)])
      await refuses("54000", "at most 256 levels", ACCOUNT, "a", data);
    expect(await count(storage, "outbox")).toBe(0);
  });

  test("keeps the bytes of data, up to the limits", async () => {
    const { relay, receiver, app } = await setUp();
    const texts = [
      '{ "b" : 9007199254740993, "a":1.50,\n"a":1E400, "__proto__":{} }',
      String.raw`"\u0000 \ud800 \u00e9 é 😀 \/"`,
      "null",
      nested(256, String.raw`"\"[[{{"`),
      `[${"[],".repeat(300)}0]`,
      ofSize(LIMITS.dataBytes),
    ];
    const sent = new Map<string, string>();
    for (const text of texts) sent.set(await publishText(app, ACCOUNT, "a", ` ${text}\r\n`), text);
    await drained(relay);
    const dataOf = (body: string) => body.slice(body.indexOf('"data":') + '"data":'.length, -1);
    expect(new Map(receiver.requests.map((each) => [eventIdOf(each), dataOf(each.text)]))).toEqual(sent);
  });

  test("needs two grants, which outlast a restart and open no table", async () => {
    const { storage, relay, receiver, app } = await setUp();
    const role = `app_${randomUUID().replaceAll("-", "")}`;
    await storage.query(`create role ${role}`);
    await app.query(`set role ${role}`);
    await expect(publishInTransaction(app, EVENT)).rejects.toThrow("permission denied for schema relay");
    await storage.query(`grant usage on schema relay to ${role}`);
    await expect(publishInTransaction(app, EVENT)).rejects.toThrow("permission denied for function publish");
    await storage.query(`grant execute on function relay.publish(text, text, text) to ${role}`);

    await relay.stop();
    const restarted = await startRelay({ storage });
    const id = await publishInTransaction(app, EVENT);
    await drained(restarted);
    expect(receiver.requests.map(eventIdOf)).toEqual([id]);

    const tables = await storage.query("select tablename from pg_tables where schemaname = 'relay'");
    expect(tables).toContainEqual({ tablename: "outbox" });
    for (const { tablename } of tables)
      await expect(app.query(`select from relay.${tablename}`)).rejects.toThrow("permission denied");
  });

  test("runs in the example", async () => {
    const { storage, relay, receiver } = await setUp();
    const example = runProgram(process.execPath, ["examples/transaction.mjs"], { DATABASE_URL: storage.url });
    expect(await example.exited, example.stderr.join("\n")).toMatchObject({ code: 0 });
    await drained(relay);
    expect(example.stdout).toEqual([
      `Committed ${receiver.requests.map(eventIdOf).join()}`,
      expect.stringMatching(/^Rolled back: .*duplicate key/),
    ]);
  });
});
