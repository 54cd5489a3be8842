import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, test } from "vitest";
import { readableLog } from "../../src/cli/dev/readable-log.ts";
import { startReceiver } from "../../src/cli/dev/receiver.ts";
import type { Environment } from "../../src/settings/settings.ts";
import { freePort } from "../support/ports.ts";
import { runRelay } from "../support/process.ts";
import { temporaryFolder } from "../support/storage.ts";

async function paste(command = "") {
  const { stdout } = await promisify(execFile)("sh", ["-c", command], { env: { PATH: process.env.PATH } });
  return JSON.parse(stdout);
}

async function startDev(env: Environment) {
  const dev = runRelay(["dev"], { RELAY_PORT: "0", ...env });
  await dev.printed(/^curl .*deliveries/);
  return { ...dev, commands: dev.stdout.filter((line) => line.startsWith("curl ")) };
}

/** Pastes the three commands, and waits until the log shows this event delivered. */
async function takeTour([create, publish, list]: string[]) {
  const endpoint = await paste(create);
  const event = await paste(publish);
  expect(event.deliveries).toBe(1);
  await expect
    .poll(async () => (await paste(list)).data[0])
    .toMatchObject({ event_id: event.id, status: "succeeded", attempts: 1 });
  return { endpoint, event };
}

test("the printed commands deliver a signed webhook, which the receiver prints", async () => {
  const dev = await startDev({ RELAY_DATA_DIR: temporaryFolder() });
  const { endpoint, event } = await takeTour(dev.commands);

  const body = (await dev.printed(/^ {2}\{"id"/)).trim();
  const headers = Object.fromEntries(
    dev.stdout.filter((line) => line.startsWith("  webhook-")).map((line) => line.trim().split(": ")),
  );
  expect(new Webhook(endpoint.secret).verify(body, headers)).toMatchObject({ id: event.id });
});

test("the commands work a second time, and both old and new ones after a restart", async () => {
  const env = { RELAY_DATA_DIR: temporaryFolder(), RELAY_PORT: `${await freePort()}` };
  const first = await startDev(env);
  await takeTour(first.commands);
  await takeTour(first.commands);
  expect(await first.kill("SIGINT")).toEqual({ code: 0, signal: null });

  const second = await startDev(env);
  await takeTour(first.commands);
  await takeTour(second.commands);
});

test("the commands work with a key full of shell syntax and a narrow port list", async () => {
  const dev = await startDev({
    RELAY_DATA_DIR: temporaryFolder(),
    RELAY_ADMIN_KEY: `it's-a-"key"-with-$HOME-and-\\-in-it`,
    RELAY_ALLOWED_PORTS: "443",
  });
  await takeTour(dev.commands);
});

test("a host that is not loopback is refused", async () => {
  // With no usable folder, nothing would listen even if the check were lost.
  const dev = runRelay(["dev", "--host", "0.0.0.0", "--data-dir", "/dev/null"]);
  expect((await dev.exited).code).toBe(1);
  expect(dev.stderr).toEqual([expect.stringMatching(/RELAY_HOST .* loopback/)]);
});

test("the receiver escapes control characters", async () => {
  const printed: string[] = [];
  const receiver = await startReceiver((text) => printed.push(text));
  onTestFinished(() => void receiver.close());
  await fetch(receiver.url, { method: "POST", body: "é\u001b[2J\u009b\r\u202e" });
  expect(printed).toEqual([expect.stringContaining("é\\u001b[2J\\u009b\\u000d\\u202e")]);
});

test("the log is one plain line an entry", () => {
  const printed: string[] = [];
  readableLog("info", (line) => printed.push(line)).warn({ status: 500 }, "two\nlines");
  expect(printed).toEqual([expect.stringMatching(/^\d\d:\d\d:\d\d warn {2}two\\u000alines status=500$/)]);
});
