import { join } from "node:path";
import Sqlite from "better-sqlite3";
import pg from "pg";
import { describe, expect, test } from "vitest";
import { MIB } from "../../src/rules/limits.ts";
import { ACCOUNTS, KEYS, type Key, ME } from "../access/harness.ts";
import { BATCH, ENDPOINTS, event, PUBLISH, rawEvent, times, UNUSED_URL } from "../api/helpers.ts";
import { count } from "../durability/rows.ts";
import { copyEndpoint } from "../isolation/harness.ts";
import { ACCOUNT } from "../support/api.ts";
import { type RelayProcess, spawnRelay } from "../support/process.ts";
import { startReceiver } from "../support/receiver.ts";
import { databases, type Storage } from "../support/storage.ts";
import { waitFor } from "../support/wait.ts";

const CAPPED = { NODE_OPTIONS: "--max-old-space-size=128" };

/** Twenty of the largest bodies are more than the heap holds. */
const AT_ONCE = 20;

const batchOf = (events: string[]) => `{"events":[${events.join(",")}]}`;
const filled = (item: string, bytes: number) =>
  `[${`${item},`.repeat(bytes / (item.length + 1) - 40)}${item}]`;

/** One character past Latin-1 doubles what a string takes in memory. */
const wideText = (bytes: number) => `"€${"x".repeat(bytes - 5)}"`;

async function expectRefused(relay: RelayProcess, path: string, text: string, status: number, words: string) {
  const body = Buffer.from(text);
  const answers = await Promise.all(
    times(AT_ONCE, () => relay.request("POST", path, { body, account: ACCOUNT })),
  ).catch((cause) => {
    throw new Error(`No answer about ${words}: ${relay.stderr.join("\n").slice(0, 600)}`, { cause });
  });
  for (const answer of answers)
    expect(answer).toMatchObject({ status, text: expect.stringContaining(words) });
}

async function expectServing(relay: RelayProcess) {
  const { url } = await startReceiver();
  await relay.createEndpoint({ url, account: "afterwards" });
  const { id } = await relay.publish({ account: "afterwards" });
  await relay.waitForDelivery({ event_id: id, status: "succeeded" });
}

test("input past each limit on size is refused under a capped heap, many at once", async () => {
  const relay = await spawnRelay({ env: CAPPED });
  const endpoint = (fields: string) => `{"url":"${UNUSED_URL}",${fields}}`;
  const cases: [path: string, body: string, status: number, words: string][] = [
    [PUBLISH, rawEvent(wideText(MIB + 1)), 413, "1 MiB"],
    [PUBLISH, rawEvent(wideText(12 * MIB)), 413, "1 MiB"],
    [PUBLISH, rawEvent("[".repeat(MIB)), 400, "256 levels"],
    [BATCH, batchOf([rawEvent(filled("{}", 9 * MIB))]), 413, "1 MiB"],
    [BATCH, `{"events":${filled("{}", 9 * MIB)}}`, 413, "1,000 events"],
    [BATCH, batchOf(times(11, () => rawEvent(wideText(MIB)))), 413, "10 MiB"],
    [ENDPOINTS, `{"event_types":["*"],"url":"${UNUSED_URL.padEnd(MIB - 40, "x")}"}`, 400, "2,048 characters"],
    [ENDPOINTS, endpoint(`"event_types":${filled("0", MIB)}`), 400, "1,000 items"],
    [BATCH, batchOf(times(9, () => `{"account":${filled("{}", MIB)}}`)), 413, "2 MiB"],
    [BATCH, batchOf(times(9, () => filled("{}", MIB))), 413, "2 MiB"],
  ];
  for (const [path, body, status, words] of cases) await expectRefused(relay, path, body, status, words);
  expect(await count(relay.storage, "events")).toBe(0);

  const longest = (index: number) =>
    JSON.stringify(
      event({
        account: "a".repeat(128),
        type: "t".repeat(200),
        idempotency_key: `${index}`.padEnd(255, "é"),
      }),
    );
  const fullest = batchOf(times(1000, longest)).replaceAll("é", "\\u00e9");
  expect((await relay.request("POST", BATCH, { body: fullest })).status).toBe(202);
  await expectServing(relay);
});

test("small events do not keep the large bodies that they came in", async () => {
  const relay = await spawnRelay({ env: CAPPED });
  await relay.createEndpoint({ url: (await startReceiver()).url });
  const body = Buffer.from(batchOf([rawEvent(wideText(100))]).padEnd(9 * MIB));
  for (let sent = 0; sent < AT_ONCE; sent++) {
    expect((await relay.request("POST", BATCH, { body })).status).toBe(202);
  }
});

describe.each(databases)("under a capped heap on %s", (database) => {
  test("too many endpoints, deliveries and requests are refused", async () => {
    const relay = await spawnRelay({ database, env: CAPPED });
    await copyEndpoint(relay, await relay.createEndpoint({ url: UNUSED_URL }), 949);
    await Promise.all(times(50, () => relay.createEndpoint({ url: UNUSED_URL })));
    const another = JSON.stringify({ url: UNUSED_URL, event_types: ["*"] });
    await expectRefused(relay, ENDPOINTS, another, 400, "1,000 endpoints");
    const batch = JSON.stringify({ events: times(200, () => event()) });
    await expectRefused(relay, BATCH, batch, 413, "50,000 deliveries");

    const member = { body: { email: "ana@example.com", role: "member" } };
    await relay.request("PUT", `${ACCOUNTS}/${ACCOUNT}/members/ana`, member);
    const scopes = { account: ACCOUNT, body: { member: "ana", scopes: ["webhooks:read"] } };
    const { secret: key } = (await relay.request<Key>("POST", KEYS, scopes)).body;
    const limited = await waitFor("the rate limit", async () => {
      const answers = await Promise.all(times(300, () => relay.request("GET", ME, { key })));
      return answers.find(({ status }) => status !== 200);
    });
    expect(limited).toMatchObject({ status: 429, text: expect.stringContaining("200 requests a second") });
    expect(await count(relay.storage, "events")).toBe(0);
    await expectServing(relay);
  });

  test("publishing answers 503 while storage stalls, and keeps all that it accepted", async () => {
    const relay = await spawnRelay({ database, env: CAPPED });
    const resume = await stall(relay.storage);
    // Small bodies, which are read at once: large ones would wait for room before they are read.
    const body = Buffer.from(batchOf(times(200, () => rawEvent("1"))));
    let shed = 0;
    const sent = Promise.all(
      times(3 * AT_ONCE, async () => {
        const answer = await relay.request("POST", BATCH, { body });
        if (answer.text.includes("not keeping up")) shed++;
        return answer;
      }),
    );
    await Promise.race([sent, waitFor("publishes to be shed", () => shed >= AT_ONCE / 2)]).finally(resume);

    const answers = await sent;
    const refused = answers.filter(({ status }) => status !== 202);
    expect(shed).toBeGreaterThan(0);
    expect(refused).toMatchObject(refused.map(() => ({ status: 503, headers: { "retry-after": "1" } })));
    expect(await count(relay.storage, "events")).toBe(200 * (answers.length - refused.length));
    await expectServing(relay);
  });
});

/** Keeps events from being written, until the returned function is called. */
async function stall({ env }: Storage): Promise<() => unknown> {
  if ("RELAY_DATA_DIR" in env) {
    const connection = new Sqlite(join(env.RELAY_DATA_DIR, "relay.db")).exec("begin immediate");
    return () => connection.close();
  }
  const client = new pg.Client(env.RELAY_DATABASE_URL);
  await client.connect();
  await client.query("begin; lock table relay.events in exclusive mode");
  return () => client.end();
}
