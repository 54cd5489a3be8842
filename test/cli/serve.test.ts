import { chmodSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { flagOf, SETTINGS, type Setting } from "../../src/settings/settings.ts";
import { Api } from "../support/api.ts";
import { runProgram, runRelay, spawnRelay } from "../support/process.ts";
import { startReceiver } from "../support/receiver.ts";
import { databases, temporaryFolder } from "../support/storage.ts";
import { waitFor } from "../support/wait.ts";

const SUCCESS = { code: 0, signal: null };

/** A draining Relay may answer 503 or have closed its port. */
function stoppedBeingReady(relay: Api) {
  const isReady = () =>
    relay.request("GET", "/readyz").then(
      ({ status }) => status === 200,
      () => false,
    );
  return waitFor("/readyz to fail", async () => !(await isReady()));
}

test("--version is the package's", async () => {
  const relay = runRelay(["--version"]);
  await relay.exited;
  expect(relay.stdout).toEqual([manifest.version]);
});

test("--help names every setting, and a flag for all but the secrets", async () => {
  const relay = runRelay(["serve", "--help"]);
  await relay.exited;
  const help = relay.stdout.join("\n");
  for (const setting of Object.values<Setting>(SETTINGS)) {
    expect(help).toContain(setting.variable);
    expect(help.includes(`${flagOf(setting)} `), setting.variable).toBe(!setting.secret);
  }
});

test.each([
  [["--port", "eighty"], { RELAY_PORT: "0" }, "RELAY_PORT"],
  [[], { RELAY_RETENTION: "30" }, "RELAY_RETENTION"],
])("a bad setting in %j %j is one line and exit 1", async (args, env, variable) => {
  const relay = runRelay(["serve", ...args], { RELAY_DATA_DIR: temporaryFolder(), ...env });
  expect(await relay.exited).toEqual({ code: 1, signal: null });
  expect(relay.stderr).toEqual([expect.stringContaining(variable)]);
});

test("with only a folder it makes its keys, keeps its files private and logs no key", async () => {
  const folder = temporaryFolder();
  chmodSync(folder, 0o755);
  const relay = runRelay(["serve", "--port", "0", "--data-dir", folder]);
  const api = new Api(JSON.parse(await relay.printed(/Relay is listening/)).url);
  const key = readFileSync(join(folder, "admin-key"), "utf8").trim();

  expect((await api.request("GET", "/public/v1/events", { key })).status).toBe(200);
  expect(readdirSync(folder).filter((file) => statSync(join(folder, file)).mode & 0o077)).toEqual([]);
  expect(relay.stdout.join("\n")).not.toContain(key);
});

test("a bare switch wins over the environment", async () => {
  const receiver = await startReceiver();
  const relay = await spawnRelay({ env: { RELAY_ALLOW_HTTP: "false" }, args: ["--allow-http"] });
  expect(await relay.createEndpoint({ url: receiver.url })).toMatchObject({ status: "enabled" });
});

describe.each(databases)("on %s", (database) => {
  test.each(["SIGTERM", "SIGINT"] as const)("%s finishes the attempt in flight", async (signal) => {
    const receiver = await startReceiver("hang");
    const relay = await spawnRelay({ database });
    await relay.createEndpoint({ url: receiver.url });
    await relay.publish();
    await receiver.received(1);

    const exited = relay.kill(signal);
    await stoppedBeingReady(relay);
    receiver.release(200);
    expect(await exited).toEqual(SUCCESS);

    const restarted = await spawnRelay({ storage: relay.storage });
    expect(await restarted.deliveries()).toMatchObject([{ status: "succeeded", attempts: 1 }]);
    expect(receiver.requests).toHaveLength(1);
  });
});

test("another signal does not wait for the attempt", async () => {
  const receiver = await startReceiver("hang");
  const relay = await spawnRelay();
  await relay.createEndpoint({ url: receiver.url });
  await relay.publish();
  await receiver.received(1);

  const impatience = setInterval(() => relay.kill("SIGINT"), 50);
  expect(await relay.exited.finally(() => clearInterval(impatience))).toEqual({ code: 130, signal: null });
});

test("npm start passes SIGTERM on", async () => {
  const npm = runProgram("npm", ["--silent", "start"], {
    RELAY_PORT: "0",
    RELAY_DATA_DIR: temporaryFolder(),
  });
  const { url } = JSON.parse(await npm.printed(/Relay is listening/));
  expect(await npm.kill("SIGTERM")).toEqual(SUCCESS);
  await expect(fetch(`${url}/healthz`)).rejects.toThrow();
});
