import { readFileSync } from "node:fs";
import Sqlite from "better-sqlite3";
import { describe, expect, inject, onTestFinished, test } from "vitest";
import { DAY } from "../../src/rules/duration.ts";
import { MIB } from "../../src/rules/limits.ts";
import type { Api } from "../support/api.ts";
import { queryPostgres } from "../support/postgres.ts";
import { spawnRelay } from "../support/process.ts";
import { startReceiver } from "../support/receiver.ts";
import { ACCOUNT, databases, startRelay } from "../support/relay.ts";
import { count, emptied } from "./rows.ts";
import { canMount, smallDisk } from "./small-disk.ts";

const READY = { readyz: 200, up: "1", writable: "1" };
const FULL = { readyz: 503, message: expect.stringContaining("is full"), up: "1", writable: "0" };
const READ_ONLY = { ...FULL, message: expect.stringContaining("read-only") };

async function health(relay: Api) {
  const { status, body } = await relay.request<{ error?: { message: string } }>("GET", "/readyz");
  const { text } = await relay.request("GET", "/metrics");
  const gauge = (name: string) => text.match(new RegExp(`^relay_storage_${name} (.*)$`, "m"))?.[1];
  return { readyz: status, message: body.error?.message, up: gauge("up"), writable: gauge("writable") };
}

/** Publishes up to `most` events of 100 KB, and gives the ids of those accepted before the first 503. */
async function publishLarge(relay: Api, most: number, account = ACCOUNT): Promise<string[]> {
  const body = { account, type: "invoice.paid", data: { text: `of-${account} `.repeat(12_500) } };
  const ids: string[] = [];
  while (ids.length < most) {
    const answer = await relay.request<{ id: string }>("POST", "/admin/v1/events", { body });
    if (answer.status === 503) break;
    expect(answer.status).toBe(202);
    ids.push(answer.body.id);
  }
  return ids;
}

type Disk = Awaited<ReturnType<typeof smallDisk>>;

const storedIds = async ({ storage }: Disk) =>
  (await storage.query<{ id: string }>("select id from events")).map(({ id }) => id).sort();

const reserveHasGrown = (disk: Disk, bytes: number) =>
  expect.poll(() => disk.sizeOf("relay.reserve")).toBeGreaterThan(bytes);

/** The first write on a full disk wins back the space of the log, so that has to be filled as well. */
async function fillForGood(disk: Disk, relay: Api, reserveBytes: number): Promise<void> {
  disk.fill();
  expect((await relay.request("PUT", "/admin/v1/accounts/other", { body: {} })).status).toBe(200);
  await reserveHasGrown(disk, reserveBytes);
  disk.fill();
}

describe.runIf(canMount())("on a full SQLite disk", () => {
  test("Relay refuses events, delivers those it took, and is ready again once it has purged them", async () => {
    const disk = await smallDisk(32);
    const receiver = await startReceiver("hang", 200);
    const relay = await startRelay({ storage: disk.storage, env: { RELAY_RETENTION: "1d" } });
    await relay.createEndpoint({ url: receiver.url, max_concurrency: 1 });
    expect(await health(relay)).toEqual(READY);
    expect(disk.sizeOf("relay.reserve")).toBeLessThan(2 * MIB);

    const accepted = await publishLarge(relay, 320);
    expect(accepted.length).toBeGreaterThan(60);
    expect(await health(relay)).toEqual(FULL);
    expect(await storedIds(disk)).toEqual(accepted.sort());

    disk.fill();
    receiver.release();
    await emptied(relay, "queue");
    expect(await count(relay, "deliveries where status = 'succeeded'")).toBe(accepted.length);

    disk.fill();
    relay.clock.advance(2 * DAY);
    await emptied(relay, "events");
    expect(await health(relay)).toEqual(READY);
    expect(await publishLarge(relay, 20)).toHaveLength(20);
  });

  test("that another program filled, an erasure leaves no trace, and Relay is ready once there is space", async () => {
    const disk = await smallDisk(32);
    const relay = await startRelay({ storage: disk.storage });
    const kept = await publishLarge(relay, 20);
    await publishLarge(relay, 20, "gone");
    await reserveHasGrown(disk, 6 * MIB);
    // The events are only in the log, so a checkpoint needs space that the disk will not have.
    expect(disk.sizeOf("relay.db")).toBeLessThan(MIB);

    await fillForGood(disk, relay, 5 * MIB);
    expect(await health(relay)).toEqual(FULL);
    expect(await publishLarge(relay, 1)).toEqual([]);
    expect((await relay.request("DELETE", "/admin/v1/accounts/gone")).status).toBe(204);
    await emptied(relay, "meta where name = 'scrubs'");
    expect(await storedIds(disk)).toEqual(kept.sort());

    disk.free();
    expect(await health(relay)).toEqual(READY);
    expect(await publishLarge(relay, 1)).toHaveLength(1);
    await reserveHasGrown(disk, 6 * MIB);
    await relay.stop();
    expect(readFileSync(disk.path("relay.db")).includes("of-gone")).toBe(false);
  });

  test.each(["SIGKILL", "SIGTERM"] as const)("Relay restarts after %s, with every event", async (signal) => {
    const disk = await smallDisk(32);
    const first = await spawnRelay({ storage: disk.storage });
    const accepted = await publishLarge(first, 30);
    await reserveHasGrown(disk, 4 * MIB);
    // Frozen, it cannot checkpoint before the signal comes.
    void first.kill("SIGSTOP");
    disk.fill();
    void first.kill(signal);
    await first.kill("SIGCONT");
    disk.fill();

    const second = await spawnRelay({ storage: disk.storage });
    // It records its address just after it says that it is listening.
    await expect.poll(() => readFileSync(disk.path("server.json"), "utf8")).toContain(second.url);
    await fillForGood(disk, second, 3 * MIB);
    expect(await health(second)).toEqual(FULL);
    expect(await storedIds(disk)).toEqual(accepted.sort());
    expect(await second.query("pragma integrity_check")).toEqual([{ integrity_check: "ok" }]);
    expect((await second.request("DELETE", `/admin/v1/accounts/${ACCOUNT}`)).status).toBe(204);
    expect(await storedIds(disk)).toEqual([]);
  });

  test("ordinary writes cannot use up the room that an erasure needs", async () => {
    const disk = await smallDisk(32);
    const relay = await startRelay({ storage: disk.storage });
    await publishLarge(relay, 20);
    await reserveHasGrown(disk, 3 * MIB);
    await fillForGood(disk, relay, 3 * MIB);

    const body = { schema: { type: "object", description: "x".repeat(100_000) } };
    let status = 0;
    for (let type = 0; type < 50; type++) {
      // The other program goes on writing, and takes whatever Relay lets go of.
      disk.fill();
      ({ status } = await relay.request("PUT", `/admin/v1/event_types/large.type_${type}`, { body }));
    }
    expect(status).toBe(503);
    expect((await relay.request("DELETE", `/admin/v1/accounts/${ACCOUNT}`)).status).toBe(204);
  });

  test("the reserve is kept while a backup holds the log, and used when it ends", async () => {
    const disk = await smallDisk(32);
    const relay = await startRelay({ storage: disk.storage });
    await relay.publish();
    const backup = new Sqlite(disk.path("relay.db"), { readonly: true });
    onTestFinished(() => void backup.close());
    backup.exec("begin; select count(*) from events");
    await publishLarge(relay, 20);
    await reserveHasGrown(disk, 3 * MIB);
    disk.fill();

    const erase = async () => (await relay.request("DELETE", `/admin/v1/accounts/${ACCOUNT}`)).status;
    expect(await erase()).toBe(503);
    expect(disk.sizeOf("relay.reserve")).toBeGreaterThan(2 * MIB);
    backup.exec("commit");
    expect(await erase()).toBe(204);
    disk.free();
    expect(await health(relay)).toEqual(READY);
  });
});

test.runIf(databases.includes("postgres"))("Relay is not ready while PostgreSQL is read-only", async () => {
  const relay = await startRelay({ database: "postgres" });
  const [{ name } = { name: "" }] = await relay.query<{ name: string }>("select current_database() as name");
  const onCluster = (sql: string) => queryPostgres(inject("postgresUrl") ?? "", sql);
  // A session keeps the setting that it began with, so recovery has to replace the pool's connections.
  const healthAfterAPoll = () => {
    relay.clock.advance(1000);
    return health(relay);
  };
  expect(await health(relay)).toEqual(READY);

  await onCluster(`alter database ${name} set default_transaction_read_only = on`);
  await onCluster(`select pg_terminate_backend(pid) from pg_stat_activity where datname = '${name}'`);
  await expect.poll(healthAfterAPoll).toEqual(READ_ONLY);
  expect(await publishLarge(relay, 1)).toEqual([]);

  await onCluster(`alter database ${name} reset default_transaction_read_only`);
  await expect.poll(healthAfterAPoll).toEqual(READY);
  await expect.poll(() => publishLarge(relay, 1)).toHaveLength(1);
});
