import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { systemClock } from "../../src/runtime/clock.ts";
import { readAdminKey } from "../../src/settings/data-folder.ts";
import type { Api } from "../support/api.ts";
import { cli, refused, remote, said } from "../support/cli.ts";
import { runRelay, spawnRelay } from "../support/process.ts";
import { Receiver, startReceiver } from "../support/receiver.ts";
import { ADMIN_KEY, startRelay } from "../support/relay.ts";
import { temporaryFolder } from "../support/storage.ts";
import { waitFor } from "../support/wait.ts";

/** Three deliveries that have failed for good, to a receiver that has since recovered. */
async function afterOutage(api: Api, key = ADMIN_KEY) {
  const receiver = await startReceiver(500);
  await api.request("PUT", "/admin/v1/profiles/once", { key, body: { schedule: [] } });
  const body = { url: receiver.url, event_types: ["*"], profile: "once" };
  const endpoint = (await api.request("POST", "/public/v1/webhook_endpoints", { key, account: "acme", body }))
    .body;
  const events = [1, 2, 3].map((data) => ({ account: "acme", type: "invoice.paid", data }));
  await api.request("POST", "/admin/v1/events/batch", { key, body: { events } });
  const failed = await waitFor("three failures", async () => {
    const answer = await api.request<{ data: { id: string }[] }>(
      "GET",
      "/public/v1/deliveries?status=failed",
      { key },
    );
    return answer.body.data[2];
  });
  receiver.answer(200);
  return { receiver, endpoint: endpoint.id, delivery: failed.id };
}

async function replayTwice(relay: ReturnType<typeof cli>, outage: Awaited<ReturnType<typeof afterOutage>>) {
  const one = `deliveries replay ${outage.delivery}`;
  const all = `deliveries replay --endpoint ${outage.endpoint} --status failed --since 48h`;
  expect(await relay(one)).toMatchObject(said(/^Resent as dlv_/));
  expect(await relay(one)).toMatchObject(said(/^Nothing sent: already resent/));
  expect(await relay(`${all} --dry-run`)).toMatchObject(said(/2 deliveries matched, 2 would be queued/));
  expect(await relay(all)).toMatchObject({ ...said(/2 deliveries matched, 2 queued/), stderr: "" });
  expect(await relay(all)).toMatchObject(said(/0 deliveries matched, 0 queued/));
  const resent = (await outage.receiver.received(6)).slice(3);
  expect(resent.map(({ text }) => JSON.parse(text).data).sort()).toEqual([1, 2, 3]);
}

test("beside a local server, replays need no setup, and the key goes to that server only", async () => {
  const cwd = temporaryFolder();
  const folder = join(cwd, "relay-data");
  const server = await spawnRelay({ env: { RELAY_DATA_DIR: folder, RELAY_ADMIN_KEY: undefined } });
  await replayTwice(cli({}, cwd), await afterOutage(server, readAdminKey(folder)));

  const stranger = await startReceiver();
  expect(await cli({ RELAY_URL: server.url }, cwd)("accounts list")).toMatchObject(said(/acme/));
  expect(await cli({ RELAY_URL: stranger.url }, cwd)("accounts list")).toMatchObject(
    refused("Set RELAY_API_KEY"),
  );

  const tail = runRelay(["deliveries", "tail", "--json"], { RELAY_DATA_DIR: folder });
  await waitFor("the tail to start", () => tail.stderr.length > 0);
  await server.kill("SIGKILL");
  const squatter = Object.assign(new Receiver(), { port: Number(new URL(server.url).port) });
  await squatter.listen();
  onTestFinished(() => squatter.close());
  expect(await cli({}, cwd)("accounts list")).toMatchObject(refused("No Relay is running"));

  // Now with its key from the environment, and on another port.
  const next = await spawnRelay({ env: { RELAY_DATA_DIR: folder } });
  expect(await cli({ RELAY_ADMIN_KEY: ADMIN_KEY }, cwd)("accounts list")).toMatchObject(said(/acme/));
  expect([stranger.requests, squatter.requests]).toEqual([[], []]);
  await next.kill("SIGTERM");
  expect(existsSync(join(folder, "server.json"))).toBe(false);
});

test("against a remote server, replays work with a customer's key", async () => {
  const server = await startRelay({ clock: systemClock });
  const outage = await afterOutage(server);
  const admin = cli(remote(server));
  await admin("members set ana --account acme --email ana@example.com --role owner");
  const key = await admin("keys create --account acme --member ana --scopes webhooks:write,*:read --json");
  const relay = cli(remote(server, JSON.parse(key.stdout).secret));
  await replayTwice(relay, outage);

  expect(await relay(`deliveries replay ${outage.delivery} --force`)).toMatchObject(said(/^Resent/));
  expect(await relay("accounts list")).toMatchObject(refused("Set RELAY_API_KEY to the admin key"));
  expect(await relay("deliveries replay")).toMatchObject(refused("Say what to replay"));
  expect(await relay("deliveries replay --since yesterday")).toMatchObject(refused("--since must be"));
});

test("a tail prints each change once, and outlives a restart", async () => {
  const server = await spawnRelay();
  await server.createEndpoint({ url: (await startReceiver()).url });
  await server.waitForDelivery({ event_id: (await server.publish()).id, status: "succeeded" });
  const env = { ...server.storage.env, RELAY_ADMIN_KEY: ADMIN_KEY };
  const tail = runRelay(["deliveries", "tail", "--status", "succeeded", "--json"], env);
  await waitFor("the tail to start", () => tail.stderr.length > 0);

  const first = await server.publish();
  await tail.printed(new RegExp(first.id));
  await server.kill("SIGTERM");
  const second = await (await spawnRelay({ storage: server.storage })).publish();
  await tail.printed(new RegExp(second.id));
  expect(tail.stdout.map((line) => JSON.parse(line).event_id)).toEqual([first.id, second.id]);
});
