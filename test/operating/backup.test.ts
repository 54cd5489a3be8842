import fs from "node:fs";
import { join } from "node:path";
import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { times } from "../api/helpers.ts";
import { ADMIN_KEY, ENCRYPTION_KEY } from "../support/api.ts";
import { cli, refused, said } from "../support/cli.ts";
import { spawnRelay } from "../support/process.ts";
import { startReceiver } from "../support/receiver.ts";
import { startRelay } from "../support/relay.ts";
import { createStorage, type Storage, temporaryFolder } from "../support/storage.ts";
import { waitFor } from "../support/wait.ts";

const GENERATED = { RELAY_ADMIN_KEY: undefined, RELAY_ENCRYPTION_KEY: undefined };

const folderOf = ({ env }: Storage) => ("RELAY_DATA_DIR" in env ? env.RELAY_DATA_DIR : "");
const modeOf = (path: string) => fs.statSync(path).mode & 0o777;

test("a backup taken under load holds what was acknowledged, starts paused, and delivers it with its own keys", async () => {
  const storage = await createStorage("sqlite");
  fs.writeFileSync(join(folderOf(storage), "admin-key"), ADMIN_KEY);
  const relay = await spawnRelay({ storage, env: GENERATED });
  const receiver = await startReceiver("hang");
  const { secret } = await relay.createEndpoint({ url: receiver.url });
  const acknowledged: string[] = [];
  let isLoaded = true;
  const load = times(4, async () => {
    while (isLoaded) acknowledged.push((await relay.publish()).id);
  });
  await waitFor("some load", () => acknowledged.length > 200);

  const before = [...acknowledged];
  const folder = join(temporaryFolder(), "nightly", "monday");
  const outcome = await cli(storage.env)(["backup", folder]);
  isLoaded = false;
  await Promise.all(load);
  expect(acknowledged.length).toBeGreaterThan(before.length + load.length);
  expect(outcome).toMatchObject(
    said(/includes the generated RELAY_ENCRYPTION_KEY.*\n.*relay serve --data-dir/),
  );
  expect(fs.readdirSync(join(folder, ".."))).toEqual(["monday"]);
  expect(modeOf(folder)).toBe(0o700);
  expect(
    Object.fromEntries(fs.readdirSync(folder).map((name) => [name, modeOf(join(folder, name))])),
  ).toEqual({
    "admin-key": 0o600,
    "encryption-key": 0o600,
    "relay.db": 0o600,
  });

  await relay.kill("SIGKILL");
  await receiver.close();
  receiver.requests.length = 0;
  receiver.answer(200);
  await receiver.listen();
  const restored = await spawnRelay({ env: GENERATED, args: ["--data-dir", folder] });
  expect(restored.logs).toContainEqual(
    expect.objectContaining({ msg: expect.stringContaining("service is paused") }),
  );
  expect((await restored.deliveries({ status: "pending" })).length).toBeGreaterThan(0);
  expect(receiver.requests).toEqual([]);
  expect(await cli({})(["resume", "--data-dir", folder])).toMatchObject(said(/Resumed the whole service/));
  await expect.poll(() => restored.deliveries({ status: "pending" })).toEqual([]);
  const arrived = new Set(receiver.requests.map(({ headers }) => headers["webhook-id"]));
  expect(before.filter((id) => !arrived.has(id))).toEqual([]);
  for (const { text, headers } of receiver.requests) new Webhook(secret).verify(text, headers);
});

test("a backup says when its folder's encryption key is no longer the one in use", async () => {
  const first = await startRelay({ env: GENERATED });
  await first.stop();
  const { storage } = first;
  const old = fs.readFileSync(join(folderOf(storage), "encryption-key"), "utf8");
  await (await startRelay({ storage, env: { RELAY_ENCRYPTION_KEY: `${ENCRYPTION_KEY},${old}` } })).stop();
  expect(await cli(storage.env)(["backup", join(temporaryFolder(), "new")])).toMatchObject(
    said(/does not include RELAY_ENCRYPTION_KEY/),
  );
});

test("a backup that cannot be made overwrites nothing and leaves nothing", async () => {
  const [source, backups] = [temporaryFolder(), temporaryFolder()];
  const relay = cli({ RELAY_DATA_DIR: source }, backups);
  expect(await relay("backup new")).toMatchObject(refused("holds no Relay database"));
  fs.writeFileSync(join(source, "relay.db"), "Not a database. ".repeat(100));
  expect(await relay("backup new")).toMatchObject(refused("not a database"));
  expect(await relay(["backup", source])).toMatchObject(refused("exists already"));
  const onPostgres = cli({ RELAY_DATABASE_URL: "postgres://127.0.0.1/relay" }, backups);
  expect(await onPostgres("backup new")).toMatchObject(refused("pg_dump"));
  expect(fs.readdirSync(backups)).toEqual([]);
});
