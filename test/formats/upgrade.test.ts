// Today's Relay on what each release stored. Every migration runs under this test.

import { describe, expect, test } from "vitest";
import { ME, SIGN_IN } from "../access/harness.ts";
import { ENDPOINTS, PUBLISH } from "../api/helpers.ts";
import { emptied } from "../durability/rows.ts";
import type { Received } from "../support/receiver.ts";
import { databases } from "../support/relay.ts";
import { loadSample } from "./load.ts";
import { lostRows, type Row, readTables, type Tables } from "./rows.ts";
import { APPLICATION_ROLE, type SampleEndpoint, sampleFormats } from "./sample.ts";
import { eventIdOf, isSigned } from "./signatures.ts";

const samples = sampleFormats().flatMap((format) => databases.map((database) => ({ format, database })));

/** Without what an upgrade may change: the format's number, who runs what, and the operator's sign-ins. */
function lasting({ meta = [], nodes: _, lanes = [], sign_ins = [], ...others }: Tables): Tables {
  return {
    ...others,
    meta: meta.filter(({ name }) => name !== "version"),
    lanes: lanes.map(({ owner: _, ...lane }) => lane),
    sign_ins: sign_ins.filter(({ account }) => account !== null),
  };
}

/** Without what a running Relay works off or rewrites at once. */
function resting(tables: Tables): Tables {
  const busy = ["meta", "lanes", "outbox", "mail", "tallies", "deleted_endpoints"];
  const deleted = tables.deleted_endpoints?.map(({ id }) => id) ?? [];
  return Object.fromEntries(
    Object.entries(tables)
      .filter(([table]) => !busy.includes(table))
      .map(([table, rows]) => [table, rows.filter(({ endpoint_id }) => !deleted.includes(endpoint_id))]),
  );
}

function expectSigned(request: Received, { path, scheme, secrets, headers }: SampleEndpoint): void {
  expect(request).toMatchObject({ path, headers });
  const unused = secrets.filter((secret) => !isSigned(request, scheme, secret));
  expect(unused, `the secrets that did not sign for ${path}`).toEqual([]);
}

describe.each(samples)("stored format $format on $database", ({ format, database }) => {
  test("every row keeps its values", async () => {
    const { storage, before, migrate, start } = await loadSample(format, database);
    expect(before.meta).toContainEqual({ name: "version", value: format });

    await migrate();
    expect(lostRows(lasting(before), await readTables(storage))).toEqual([]);

    await start();
    for (const table of ["outbox", "deleted_endpoints"]) await emptied(storage, table);
    // Deliveries that go out now make new ones.
    for (const { id } of before.tallies ?? []) await emptied(storage, `tallies where id = '${id}'`);
    expect(lostRows(resting(lasting(before)), await readTables(storage))).toEqual([]);
  });

  test("the API shows what the release showed", async () => {
    const { record, before, start } = await loadSample(format, database);
    const relay = await start();
    // The release could not show what was still in its outbox.
    const unpublished = before.outbox?.map(({ id }) => id) ?? [];
    const wasShown = (item: Row) => !unpublished.includes(item.event_id ?? item.id);

    for (const { path, account, text } of record.answers) {
      const { body } = await relay.request("GET", path, { account });
      const shown = Array.isArray(body.data) ? { ...body, data: body.data.filter(wasShown) } : body;
      // The release left out the step in which a range begins.
      if (Array.isArray(shown.series)) shown.series.shift();
      expect.soft(shown, path).toMatchObject(JSON.parse(text));
    }
  });

  test("every secret signs, and keys, sign-ins and links let their holders in", async () => {
    const { record, receiver, start } = await loadSample(format, database);
    const relay = await start();
    const unpadded = (secret: unknown) => String(secret).replace(/=+$/, "");

    for (const endpoint of record.endpoints) {
      const { body } = await relay.request("GET", `${ENDPOINTS}/${endpoint.id}/secret`);
      expect(unpadded(body.secret ?? body.public_key), endpoint.path).toBe(unpadded(endpoint.secrets[0]));

      const attempt = await relay.request("POST", `${ENDPOINTS}/${endpoint.id}/test`);
      expect(attempt.body, endpoint.path).toMatchObject({ response_status_code: 200 });
      const requests = receiver.requests.filter(({ path }) => path === endpoint.path);
      expect(requests, endpoint.path).not.toEqual([]);
      for (const request of requests) expectSigned(request, endpoint);
    }

    for (const { token, me } of record.callers) {
      expect((await relay.request("GET", ME, { key: token })).body).toMatchObject(JSON.parse(me));
    }
    const redeemed = await relay.request("POST", SIGN_IN, { key: null, body: { token: record.unusedLink } });
    expect(redeemed.status).toBe(201);
    // Format 1 did not record which admin key a sign-in came from, and that key may have leaked.
    const operator = await relay.request("GET", ME, { key: record.operatorSignIn });
    expect(operator.status).toBe(format === "1" ? 401 : 200);
  });

  test("pending deliveries, the outbox and queued mail go out once", async () => {
    const { storage, record, receiver, mailServer, before, start } = await loadSample(format, database);
    const { queue = [], events = [], outbox = [], mail = [] } = before;
    // Moving the clock later would time out the attempts that are in flight by then.
    const relay = await start(Math.max(record.time, ...queue.map(({ due_at }) => Number(due_at))));
    for (const table of ["outbox", "queue", "mail"]) await emptied(storage, table);
    await relay.stop();

    const dataOf = new Map([...events, ...outbox].map(({ id, data }) => [id, data]));
    for (const endpoint of record.endpoints) {
      const requests = receiver.requests.filter(({ path }) => path === endpoint.path);
      const arrange = (ids: unknown[]) => (endpoint.ordered ? ids : ids.toSorted());
      expect(arrange(requests.map(eventIdOf)), endpoint.path).toEqual(arrange(endpoint.owed));
      for (const request of requests) {
        expectSigned(request, endpoint);
        expect(request.text).toContain(dataOf.get(eventIdOf(request)));
      }
    }
    // So the deleted endpoint got nothing.
    expect(receiver.requests).toHaveLength(record.endpoints.flatMap(({ owed }) => owed).length);
    expect(mailServer.mails.map(({ to }) => to).sort()).toEqual(mail.map((row) => row.recipient).sort());
  });

  test("an idempotency key gives its first event, and every account takes a new one", async () => {
    const { record, start } = await loadSample(format, database);
    const relay = await start();
    for (const { body, id } of record.keyed) {
      expect((await relay.request("POST", PUBLISH, { body })).body).toMatchObject({ id, duplicate: true });
    }
    // A publish reads every filter of its account, also one that could no longer be saved.
    for (const account of record.accounts) {
      expect((await relay.publish({ account })).deliveries, account).toBeGreaterThan(0);
    }
  });

  test.runIf(database === "postgres")(
    "an application's grants still let it publish, and no more",
    async () => {
      const { storage, receiver, migrate, start } = await loadSample(format, database);
      const asApplication = (sql: string) => storage.query(`set role ${APPLICATION_ROLE}; ${sql}`);
      await migrate();

      await asApplication(`select relay.publish('globex', 'order.placed', '"after the upgrade"')`);
      await expect(asApplication("select from relay.endpoints")).rejects.toThrow("permission denied");
      const anyone =
        "select has_function_privilege('public', 'relay.publish(text, text, text)', 'execute') as may";
      expect(await storage.query(anyone)).toEqual([{ may: false }]);

      await start();
      await expect
        .poll(() => receiver.requests.map(({ text }) => text).join())
        .toContain("after the upgrade");
    },
  );
});
