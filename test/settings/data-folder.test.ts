import { existsSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadSettings } from "../../src/settings/settings.ts";
import { ADMIN_KEY, ENCRYPTION_KEY } from "../support/api.ts";
import { runProgram } from "../support/process.ts";
import { temporaryFolder } from "../support/storage.ts";

const modeOf = (...path: string[]) => statSync(join(...path)).mode & 0o777;

test("the first start makes a private folder and keys that later starts reuse", () => {
  const folder = join(temporaryFolder(), "deep", "data");
  const first = loadSettings({ RELAY_DATA_DIR: folder });

  expect(first.adminKeys).toEqual([expect.stringMatching(/^\w{48}$/)]);
  expect(first.encryptionKeys[0]).toHaveLength(32);
  expect(modeOf(folder)).toBe(0o700);
  expect(readdirSync(folder).map((file) => modeOf(folder, file))).toEqual([0o600, 0o600]);
  expect(loadSettings({ RELAY_DATA_DIR: folder })).toEqual(first);
});

test("racing first starts agree on the keys", async () => {
  const env = { RELAY_DATA_DIR: join(temporaryFolder(), "data") };
  const script = `import { loadSettings } from "./src/settings/settings.ts";
    console.log(JSON.stringify(loadSettings(process.env)));`;
  const starts = Array.from({ length: 4 }, () =>
    runProgram(process.execPath, ["--import=tsx", "--input-type=module", "--eval", script], env),
  );
  await Promise.all(starts.map((start) => start.exited));
  expect(starts.map((start) => start.stdout)).toEqual(Array(4).fill([JSON.stringify(loadSettings(env))]));
});

test("keys that are given are not written down", () => {
  const folder = temporaryFolder();
  loadSettings({ RELAY_DATA_DIR: folder, RELAY_ADMIN_KEY: ADMIN_KEY, RELAY_ENCRYPTION_KEY: ENCRYPTION_KEY });
  expect(readdirSync(folder)).toEqual([]);
});

test("a database that lost its encryption key gets no fresh one", () => {
  const folder = temporaryFolder();
  loadSettings({ RELAY_DATA_DIR: folder });
  writeFileSync(join(folder, "relay.db"), "");
  rmSync(join(folder, "encryption-key"));

  expect(() => loadSettings({ RELAY_DATA_DIR: folder })).toThrow(/^RELAY_ENCRYPTION_KEY is not set/);
  expect(existsSync(join(folder, "encryption-key"))).toBe(false);
});

test("a key file saved by a Windows editor is read", () => {
  const folder = temporaryFolder();
  writeFileSync(join(folder, "admin-key"), `\uFEFF${ADMIN_KEY}\r\n`);
  expect(loadSettings({ RELAY_DATA_DIR: folder }).adminKeys).toEqual([ADMIN_KEY]);
});

test.each(["", "damaged"])("a key file that holds %j is named", (text) => {
  const folder = temporaryFolder();
  writeFileSync(join(folder, "encryption-key"), text);
  expect(() => loadSettings({ RELAY_DATA_DIR: folder })).toThrow(join(folder, "encryption-key"));
});

test("a file in the folder's place is refused", () => {
  const file = join(temporaryFolder(), "data");
  writeFileSync(file, "");
  expect(() => loadSettings({ RELAY_DATA_DIR: file })).toThrow(/^RELAY_DATA_DIR/);
});
