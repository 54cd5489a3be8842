import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { DAY } from "../../src/rules/duration.ts";
import { ACCOUNTS, type AccessRelay, startAccess } from "../access/harness.ts";
import { BATCH, times } from "../api/helpers.ts";
import { whileTimePasses } from "../notices/harness.ts";
import { setUp } from "../options/transaction-harness.ts";
import { startReceiver } from "../support/receiver.ts";
import { databases } from "../support/storage.ts";
import { waitFor } from "../support/wait.ts";
import { count, emptied } from "./rows.ts";

/** Everything that an account stores holds its id. */
const ALL = times(6, (index) => `customer${index}of6`);
const [GONE = ""] = ALL;

function folderOf({ storage: { env } }: AccessRelay): string {
  return "RELAY_DATA_DIR" in env ? env.RELAY_DATA_DIR : "";
}

/** From another process, because closing a database's file in this one would drop Relay's locks on it. */
function hits(relay: AccessRelay, word: string): number {
  const { stdout } = spawnSync("grep", ["-raho", word, folderOf(relay)], {
    encoding: "utf8",
    maxBuffer: 2 ** 26,
  });
  return stdout.split("\n").length - 1;
}

/** The accounts' rows share pages, and their sizes vary so that SQLite moves them about. Some need several pages. */
async function publish(relay: AccessRelay, round: number, length: number): Promise<void> {
  const events = times(length, (index) => {
    const mixed = crc32(`${round} ${index}`);
    const account = String(ALL[mixed % ALL.length]);
    const data = `${account} `.repeat(mixed % 53 === 0 ? 900 : mixed % 47);
    return { account, type: `${account}.made`, data, idempotency_key: `${account}-${mixed}` };
  });
  await relay.ok("POST", BATCH, { body: { events } });
  await emptied(relay.storage, "queue");
}

const eventsOf = (relay: AccessRelay, account: string) =>
  relay.query(`select * from events where account = '${account}' order by id`);

test("SQLite's folder holds nothing of an erased account, not even of what was purged before", async () => {
  const relay = await startAccess({});
  for (const account of ALL) {
    const { url } = await startReceiver({ status: 200, body: `Thanks, ${account}` });
    await relay.putMember(account, {}, account);
    const { secret } = await relay.createKey(account, undefined, account);
    await relay.subscribe(secret, { url: `${url}/${account}`, description: account });
  }
  await publish(relay, 0, 1000);
  relay.clock.advance(31 * DAY);
  await whileTimePasses(relay, "the purge", async () => (await count(relay, "events")) === 0);
  for (let round = 1; round <= 6; round++) await publish(relay, round, 1000);
  const kept = String(ALL.at(-1));
  const before = await eventsOf(relay, kept);

  for (const account of ALL.slice(0, -1)) {
    expect(hits(relay, account)).toBeGreaterThan(1000);
    await relay.ok("DELETE", `${ACCOUNTS}/${account}`);
    await waitFor("the scrub to end", async () => {
      await relay.publish({ account: "bystander" });
      return (await count(relay, "meta where name = 'scrubs'")) === 0;
    });
    expect(hits(relay, account)).toBe(0);
  }
  expect(await eventsOf(relay, kept)).toEqual(before);
  expect(await relay.query("pragma integrity_check")).toEqual([{ integrity_check: "ok" }]);
});

test("nor anything of an erased event's data, or of a response that echoed it", async () => {
  const relay = await startAccess({});
  const { url } = await startReceiver(({ text }) => ({ status: 200, body: text }));
  await relay.createEndpoint({ url, account: GONE });
  const ids = [];
  for (const length of [1, 30, 3000]) {
    ids.push((await relay.publish({ account: GONE, data: "Zyxomma ".repeat(length) })).id);
    await publish(relay, length, 300);
  }
  expect(hits(relay, "Zyxomma")).toBeGreaterThan(3000);
  for (const id of ids) await relay.ok("DELETE", `/admin/v1/events/${id}`);
  await emptied(relay, "meta where name = 'scrubs'");
  expect(hits(relay, "Zyxomma")).toBe(0);
});

test("a backup that is reading delays that only until it ends, even across a restart", async () => {
  const relay = await startAccess({});
  await publish(relay, 0, 60);
  const backup = new Sqlite(join(folderOf(relay), "relay.db"), { readonly: true });
  backup.exec("begin; select * from events");

  await relay.ok("DELETE", `${ACCOUNTS}/${GONE}`);
  await relay.publish();
  await relay.stop();
  await startAccess({ storage: relay.storage });
  expect(hits(relay, GONE)).toBeGreaterThan(0);
  backup.close();
  await waitFor("the hits to go", () => hits(relay, GONE) === 0);
});

test.runIf(databases.includes("postgres"))(
  "a publish that meets the end of an erasure brings the account back, so that it can be erased again",
  async () => {
    const { relay, app } = await setUp();
    await relay.publish({ account: GONE });
    await app.query(
      `begin; delete from relay.events where account = '${GONE}'; delete from relay.accounts where id = '${GONE}'`,
    );
    let isAnswered = false;
    const late = relay.publish({ account: GONE }).finally(() => {
      isAnswered = true;
    });
    const waiting = "pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'";
    await waitFor("the publish to wait or end", async () => isAnswered || (await count(relay, waiting)));
    await app.query("commit");
    await late;

    expect((await relay.request("DELETE", `${ACCOUNTS}/${GONE}`)).status).toBe(204);
    expect(await count(relay, "events")).toBe(0);
  },
);
