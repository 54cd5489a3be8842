import { readdirSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { type EventSource, Feed } from "../../src/cli/listen/feed.ts";
import { forward } from "../../src/cli/listen/forward.ts";
import { parsePatterns, parseSince } from "../../src/cli/listen/options.ts";
import type { Happening } from "../../src/cli/listen/report.ts";
import { ServerWatch } from "../../src/cli/listen/server-watch.ts";
import { parseTarget, send } from "../../src/cli/listen/target.ts";
import { type Event, RawJson, Relay } from "../../src/client/index.ts";
import { verify } from "../../src/client/verify.ts";
import { HOUR, MINUTE, SECOND } from "../../src/rules/duration.ts";
import { newId } from "../../src/rules/ids.ts";
import { systemClock } from "../../src/runtime/clock.ts";
import { generateSecret } from "../../src/wire/secret.ts";
import { tableEmpties } from "../notices/harness.ts";
import { listen } from "../support/ports.ts";
import { runRelay } from "../support/process.ts";
import { startReceiver } from "../support/receiver.ts";
import { ACCOUNT, ADMIN_KEY, databases, startRelay } from "../support/relay.ts";
import { temporaryFolder } from "../support/storage.ts";

async function polled(feed: Feed): Promise<string[]> {
  const ids: string[] = [];
  for await (const { id } of feed.poll()) ids.push(id);
  return ids;
}

function eventAt(time: number): Event {
  const created_at = new Date(time).toISOString();
  const fields = { account: ACCOUNT, type: "a.b", module: "a", data: new RawJson("1") };
  return { id: newId("evt", time), ...fields, created_at, updated_at: created_at };
}

describe("the command", () => {
  test("forwards with a customer's key through both outages, until the key is revoked", async () => {
    const [relay, receiver] = await Promise.all([startRelay({ clock: systemClock }), startReceiver()]);
    const admin = new Relay({ url: relay.url, apiKey: ADMIN_KEY, account: ACCOUNT });
    await admin.members.put(ACCOUNT, "dev", { email: "dev@example.com", role: "member" });
    const key = await admin.apiKeys.create({ member: "dev", scopes: ["webhooks:read", "*:read"] });
    const publish = async (type = "invoice.paid", account = ACCOUNT) =>
      (await admin.events.publish({ account, type, data: new RawJson('{"id": 9007199254740993}') })).id;

    await publish();
    const env = { RELAY_URL: relay.url, RELAY_API_KEY: key.secret, XDG_CONFIG_HOME: temporaryFolder() };
    const program = runRelay(
      ["listen", "--forward-to", `${receiver.port}/hooks`, "--events", "invoice.*"],
      env,
    );
    const [secret = ""] = /whsec_\S+/.exec(await program.printed(/Ready/)) ?? [];
    await Promise.all([publish("user.created"), publish("invoice.paid", "other")]);
    receiver.answer({ status: 500, body: "\x1b[2Joops" }, 200);
    const ids = [await publish()];
    expect(await program.printed(/<-- /)).toMatch(/500 .*\\u001b\[2Joops/);

    await receiver.close();
    ids.push(await publish(), await publish());
    await program.printed(/is down/);
    await receiver.listen();
    await receiver.received(3);

    await relay.stop();
    await program.printed(/Trying again/);
    await startRelay({
      clock: systemClock,
      storage: relay.storage,
      env: { RELAY_PORT: new URL(relay.url).port },
    });
    ids.push(await publish());
    await program.printed(/Relay is back/);
    const requests = await receiver.received(4);
    expect(requests.map(({ body, headers }) => verify(body, headers, secret).id)).toEqual(ids);
    expect(requests[0]).toMatchObject({
      path: "/hooks",
      text: expect.stringContaining('{"id": 9007199254740993}'),
    });

    await admin.apiKeys.revoke(key.id);
    expect((await program.exited).code).toBe(1);
    expect(program.stderr.join()).toMatch(/key/);
    expect(program.stdout.filter((line) => line.includes("is down"))).toHaveLength(1);
  });

  test("keeps a private secret for each account, and begins in the past with --since", async () => {
    const [relay, receiver] = await Promise.all([startRelay({ clock: systemClock }), startReceiver()]);
    const env = { RELAY_URL: relay.url, RELAY_API_KEY: ADMIN_KEY, XDG_CONFIG_HOME: temporaryFolder() };
    const [secret = "", another] = await Promise.all(
      [ACCOUNT, "other"].map((id) =>
        runRelay(["listen", "--print-secret", "--account", id], env).printed(/^whsec_/),
      ),
    );
    expect(another).not.toBe(secret);
    const folder = join(env.XDG_CONFIG_HOME, "relay", "listen");
    expect(readdirSync(folder).map((name) => statSync(join(folder, name)).mode & 0o777)).toEqual([
      0o600, 0o600,
    ]);

    const { id } = await relay.publish();
    const flags = ["--account", ACCOUNT, "--since", "1h", "--format", "relay", "--json"];
    const program = runRelay(["listen", "--forward-to", receiver.url, ...flags], env);
    expect(JSON.parse(await program.printed(/"reply"/))).toMatchObject({ id, ok: true, status: 200 });
    const [{ body, headers }] = await receiver.received();
    expect(verify(body, headers, secret)).toMatchObject({ id, created: expect.any(Number) });
  });
});

describe("the feed", () => {
  test.each(databases)(
    "pages through bursts oldest first, and finds late commits, on %s",
    async (database) => {
      const relay = await startRelay({ database });
      const client = new Relay({ url: relay.url, apiKey: ADMIN_KEY });
      const feed = await Feed.fromNow({
        now: () => relay.clock.now(),
        list: async (query) => client.events.list(query),
      });
      const ids: string[] = [];
      for (const length of [600, 10, 260]) {
        const batch = Array.from({ length }, () => ({ account: ACCOUNT, type: "a.b", data: 1 }));
        ids.push(...(await client.events.publishBatch(batch)).map(({ id }) => id));
        relay.clock.advance(1);
      }
      expect(await polled(feed)).toEqual(ids);

      for (const delay of [SECOND, 10 * SECOND, MINUTE, 110 * SECOND]) {
        const time = relay.clock.now();
        const id = newId("evt", time);
        relay.clock.advance(delay);
        expect(await polled(feed)).toEqual([]);
        await relay.query(
          `INSERT INTO events (id, account, type, module, data, created_at) VALUES ('${id}', 'acme', 'a.b', 'a', '1', ${time})`,
        );
        relay.clock.advance(delay * 2);
        expect(await polled(feed)).toEqual([id]);
      }
      expect(feed.remembered).toBe(0);

      const id = newId("evt", relay.clock.now() - HOUR);
      await relay.query(
        `INSERT INTO outbox VALUES ('${id}', 'acme', 'a.b', ${relay.clock.now() - HOUR}, '1')`,
      );
      await tableEmpties(relay, "outbox");
      expect([await polled(feed), await polled(feed)]).toEqual([[id], []]);
    },
  );

  test("yields each event once, whenever it commits and however the polls fall", async () => {
    const lateness = fc.oneof(fc.nat(3 * SECOND), fc.nat(2 * MINUTE));
    const commits = fc.array(fc.record({ at: fc.nat(20 * MINUTE), late: lateness }), { maxLength: 40 });
    const property = fc.asyncProperty(
      commits,
      fc.array(lateness, { maxLength: 40 }),
      async (planned, gaps) => {
        const all = planned.map(({ at, late }) => ({ at, visibleAt: at + late, event: eventAt(at) }));
        let now = 0;
        const source: EventSource = {
          now: () => now,
          async list({ updated_after: after, updated_before: before = "9" }) {
            const visible = all.filter(({ visibleAt }) => visibleAt <= now).map(({ event }) => event);
            const data = visible.filter(({ created_at }) => created_at > after && created_at < before);
            return { data, has_more: false, next_cursor: null };
          },
        };
        const feed = new Feed(source, 0);
        const ids: string[] = [];
        for (const gap of [...gaps, HOUR]) {
          now += gap;
          ids.push(...(await polled(feed)));
        }
        expect(ids.sort()).toEqual(all.map(({ event }) => event.id).sort());
        expect(feed.remembered).toBe(0);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 300 });
  });

  test("runs on the server's clock", async () => {
    const date = "Sat, 01 Jan 2000 00:00:00 GMT";
    const { url } = await startReceiver({ status: 200, headers: { date }, body: "{}" });
    const server = new ServerWatch();
    await new Relay({ url, fetch: server.around(fetch) }).me();
    expect(server).toMatchObject({ url, time: Date.parse(date) });
  });
});

describe("forwarding", () => {
  test("repeats after a dropped connection, but moves on from an event that always causes one", async () => {
    const receiver = await startReceiver("reset", "reset", "reset", "reset", "reset", "reset", 200);
    const happenings: Happening[] = [];
    const report = (happening: Happening) => void happenings.push(happening);
    const to = { target: new URL(receiver.url), secret: generateSecret(), report, rest: async () => {} };
    await forward(eventAt(0), { ...to, format: "standard" });
    expect(happenings.map(({ kind }) => kind)).toEqual(["event", "target_down", "target_back", "reply"]);
    expect(happenings.at(-1)).toMatchObject({ ok: true });

    receiver.answer(({ method }) => (method === "POST" ? "reset" : 405));
    await forward(eventAt(0), { ...to, format: "standard" });
    expect(happenings.at(-1)).toMatchObject({ kind: "reply", ok: false, status: null });
  });

  const addresses = Object.values(networkInterfaces()).flatMap((list = []) =>
    list.map(({ address }) => address),
  );
  test.each(["127.0.0.1", "::1"].filter((host) => addresses.includes(host)))(
    "localhost reaches %s",
    async (host) => {
      const server = createServer((_, response) => response.end());
      onTestFinished(() => void server.close());
      const target = parseTarget(String(await listen(server, 0, host)));
      expect(await send(target, { headers: {}, body: Buffer.from("{}") }, 10_000)).toMatchObject({
        status: 200,
      });
    },
  );
});

test("reads options as people type them", () => {
  for (const text of ["3000/a", ":3000/a", " localhost:3000/a ", "HTTP://localhost:3000/a"])
    expect(parseTarget(text).href).toBe("http://localhost:3000/a");
  expect(parseTarget("[::1]:3000").href).toBe("http://[::1]:3000/");
  for (const text of ["", "0", "70000", "/hooks", "ftp://localhost", "http:/localhost", "a:b@localhost"])
    expect(() => parseTarget(text), text).toThrow();

  expect(parsePatterns("a.*, b", ["c"])).toEqual(["c", "a.*", "b"]);
  expect(() => parsePatterns("a*")).toThrow(/prefixes/);
  expect(parseSince("10m")(HOUR)).toBe(50 * MINUTE);
  expect(parseSince("1970-01-01T03:00:00+01:00")(0)).toBe(2 * HOUR);
  for (const text of ["10", "2026-01-31T09:00", "2026-02-30"])
    expect(() => parseSince(text), text).toThrow(/zone/);
});
