// What one caller can do to a node with a 256 MB heap.

import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { LIMITS, MIB } from "../../src/rules/limits.ts";
import { ACCOUNTS, KEYS, type Key } from "../access/harness.ts";
import { BATCH, ENDPOINTS, EVENTS, event, PUBLISH, rawEvent, times, UNUSED_URL } from "../api/helpers.ts";
import { copyEndpoint } from "../isolation/harness.ts";
import { listing, report, signer } from "../notices/github.ts";
import { ACCOUNT, ADMIN_KEY, type Page } from "../support/api.ts";
import { type RelayProcess, spawnRelay } from "../support/process.ts";
import { startReceiver } from "../support/receiver.ts";
import { type Database, databases } from "../support/storage.ts";
import { waitFor } from "../support/wait.ts";

const CAPPED = { NODE_OPTIONS: "--max-old-space-size=256" };
const REPORTS = "/hooks/github/secret-scanning";

async function withCustomer(database: Database) {
  const relay = await spawnRelay({ database, env: CAPPED });
  const member = { body: { email: "ana@example.com", role: "member" } };
  await relay.request("PUT", `${ACCOUNTS}/${ACCOUNT}/members/ana`, member);
  const body = { member: "ana", scopes: ["webhooks:write", "*:read"] };
  return { relay, key: (await relay.request<Key>("POST", KEYS, { account: ACCOUNT, body })).body.secret };
}

/** Each read is answered with a page of bounded size, or else told to wait. */
async function expectBoundedPages(relay: RelayProcess, key: string, path: string) {
  const answers = await Promise.all(
    times(100, async () => {
      const { status, text, body } = await relay.request<Page<unknown>>("GET", `${path}?limit=250`, { key });
      return { status, bytes: Buffer.byteLength(text), has_more: body.has_more };
    }),
  );
  const pages = answers.filter(({ status }) => status !== 429);
  expect(pages.length).toBeGreaterThan(0);
  expect(pages).toMatchObject(pages.map(() => ({ status: 200, has_more: true })));
  expect(Math.max(...pages.map(({ bytes }) => bytes))).toBeLessThan(LIMITS.pageBytes + 1000);
  expect((await relay.request("GET", "/readyz")).status).toBe(200);
}

describe.each(databases)("on %s", (database) => {
  test("replays with 500,000 statuses are refused", async () => {
    const { relay, key } = await withCustomer(database);
    const body = Buffer.from(JSON.stringify({ status: Array(500_000).fill(1) }));
    const answers = await Promise.all(
      times(20, () => relay.request("POST", "/public/v1/replays", { key, body })),
    );
    for (const answer of answers)
      expect(answer).toMatchObject({ status: 400, body: { error: { param: "status" } } });
  });

  test("a publish to 300 endpoints, each with the filter that takes the most memory", async () => {
    const { relay } = await withCustomer(database);
    const filter = { n: { in: Array(5400).fill({}) } };
    await copyEndpoint(relay, await relay.createEndpoint({ url: UNUSED_URL, filter }), 299);
    expect(await relay.publish()).toMatchObject({ deliveries: 0 });
  });

  test("a batch of 100 types to 300 endpoints that name each type and have a long filter", async () => {
    const { relay } = await withCustomer(database);
    const event_types = times(100, (index) => `type.${index}`);
    const filter = { n: "x".repeat(16_000) };
    await copyEndpoint(relay, await relay.createEndpoint({ url: UNUSED_URL, event_types, filter }), 299);
    const events = event_types.map((type) => event({ type }));
    expect((await relay.request("POST", BATCH, { body: { events } })).status).toBe(202);
  });

  test("100 reads at once of 20 events of 1 MB", async () => {
    const { relay, key } = await withCustomer(database);
    for (let count = 0; count < 20; count++) await relay.publish({ data: `€${"x".repeat(1_000_000)}` });
    await expectBoundedPages(relay, key, EVENTS);
  });

  test("100 reads at once of 250 endpoints with 1,000 long event types each", async () => {
    const { relay, key } = await withCustomer(database);
    await relay.createEndpoint({ url: UNUSED_URL, event_types: times(1000, (n) => `${n}`.padEnd(200, "x")) });
    const columns =
      "account, url, event_types, profile, max_concurrency, credentials, warned, created_at, updated_at";
    await relay.query(`
      with recursive copies(n) as (select 1 union all select n + 1 from copies where n < 249)
      insert into endpoints (id, ${columns}) select id || n, ${columns} from endpoints, copies`);
    await expectBoundedPages(relay, key, ENDPOINTS);
  });
});

/** Opens sockets that each send most of a 1 MB body and then stall. Gives the statuses answered so far. */
async function stalledBodies(
  relay: RelayProcess,
  count: number,
  path: string,
  headers: string,
): Promise<string[]> {
  const statuses: string[] = [];
  const sockets: Socket[] = [];
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
  });
  const body = Buffer.alloc(900_000, " ");
  const framing = headers.includes("chunked")
    ? `\r\n${(1_000_000).toString(16)}\r\n`
    : "Content-Length: 1000000\r\n\r\n";
  for (let opened = 0; opened < count; opened++) {
    const socket = connect(Number(new URL(relay.url).port), "127.0.0.1").on("error", () => {});
    sockets.push(socket.once("data", (answer) => statuses.push(String(answer).slice(9, 12))));
    await once(socket, "connect");
    socket.write(`POST ${path} HTTP/1.1\r\nHost: relay\r\n${headers}${framing}`);
    socket.write(body);
  }
  return statuses;
}

test.each([
  [REPORTS, "404"],
  ["/no/such/route", "404"],
  ["/public/v1/sign_in", "413"],
  [PUBLISH, "401"],
])("1,000 bodies for %s with no key are each refused before they end", async (path, status) => {
  const relay = await spawnRelay({ env: CAPPED });
  const statuses = await stalledBodies(relay, 1000, path, "");
  await waitFor("every refusal", () => statuses.length === 1000);
  expect(new Set(statuses)).toEqual(new Set([status]));
});

test.each(["", "Transfer-Encoding: chunked\r\n"])(
  "strangers who pose as GitHub hold a few bodies, and keep out neither its report nor a publish %#",
  async (chunked) => {
    const current = signer("current");
    const github = await startReceiver(listing(current));
    const env = { ...CAPPED, RELAY_GITHUB_SECRET_SCANNING: "true", RELAY_GITHUB_KEYS_URL: github.url };
    const relay = await spawnRelay({ env });
    const headers = `Github-Public-Key-Identifier: current\r\nGithub-Public-Key-Signature: AA==\r\n${chunked}`;
    const statuses = await stalledBodies(relay, 300, REPORTS, headers);
    await waitFor("all but a few to be refused", () => statuses.length >= 290);
    expect(new Set(statuses)).toEqual(new Set(["503"]));
    expect((await report(relay, Array(40_000).fill("x"), current)).status).toBe(200);
    const body = rawEvent(`"${"x".repeat(MIB - 2)}"`);
    expect((await relay.request("POST", PUBLISH, { body })).status).toBe(202);
  },
);

test("a body with no declared length is read whole, and refused past its route's size", async () => {
  const relay = await spawnRelay({ env: CAPPED });
  const publish = async (bytes: number) => {
    const body = new Blob([rawEvent(`"${"x".repeat(bytes)}"`)]).stream();
    const headers = { authorization: `Bearer ${ADMIN_KEY}` };
    return (await fetch(relay.url + PUBLISH, { method: "POST", headers, body, duplex: "half" })).status;
  };
  expect([await publish(MIB - 2), await publish(2 * MIB)]).toEqual([202, 413]);
});
