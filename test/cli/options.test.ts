import { expect, test } from "vitest";
import { systemClock } from "../../src/runtime/clock.ts";
import { cli, refused, remote, said } from "../support/cli.ts";
import { startReceiver } from "../support/receiver.ts";
import { ACCOUNT, startRelay } from "../support/relay.ts";

async function start() {
  const server = await startRelay({ clock: systemClock });
  const relay = cli({ ...remote(server), RELAY_ACCOUNT: ACCOUNT });
  const json = async (command: string, ...more: string[]) =>
    JSON.parse((await relay([...command.split(" "), ...more, "--json"])).stdout);
  return { server, relay, json, receiver: await startReceiver() };
}

test("an endpoint's options are set, shown and cleared", async () => {
  const { relay, json, receiver } = await start();
  const filter = '{"n":9007199254740993}';
  const { id } = await json(
    `endpoints create --url ${receiver.url} --events * --ordered --rate-limit 2.5 --filter ${filter}`,
    ...["--header", "Authorization: Basic a:b, c", "--header", "X-Team:billing"],
  );
  expect(await relay(`endpoints show ${id}`)).toMatchObject(
    said(
      /ordered +true\nrate_limit +2.5\nfilter +{"n":9007199254740993}\nheader_names +Authorization, X-Team/,
    ),
  );
  await relay(`endpoints test ${id}`);
  expect(receiver.requests).toMatchObject([
    { headers: { authorization: "Basic a:b, c", "x-team": "billing" } },
  ]);

  const update = `endpoints update ${id}`;
  for (const [flags, words] of [
    ["--header hunter2", "--header needs a name and a value"],
    ["--header A:1 --header A:2", "given twice"],
    ["--header A:1 --header=", "cannot go with another"],
    ["--header Host:a", "--header Host is set by"],
    ['--filter {"n":{"over":1}}', "--filter has the unknown operator"],
    [`--url ${(await startReceiver()).url}`, "give each --header again"],
  ] as const) {
    const outcome = await relay(`${update} ${flags}`);
    expect(outcome).toMatchObject(refused(words));
    expect(outcome.stderr).not.toContain("hunter2");
  }
  expect(await json(`${update} --ordered false --rate-limit= --filter= --header=`)).toMatchObject({
    ordered: false,
    rate_limit: null,
    filter: null,
    header_names: [],
  });
});

test("an Ed25519 endpoint prints its public key", async () => {
  const { relay, receiver } = await start();
  const created = await relay(`endpoints create --url ${receiver.url} --events * --signing ed25519`);
  expect(created.stderr).toBe("");
  const [id, key] = [/ep_\w+/, /whpk_\S+\n/].map((pattern) => pattern.exec(created.stdout)?.[0]);
  expect((await relay(`endpoints secret ${id}`)).stdout).toBe(key);
  const rotated = await relay(`endpoints rotate-secret ${id}`);
  expect(rotated).toMatchObject(said(/^whpk_\S+\n$/));
  expect(rotated.stdout).not.toBe(key);
});

test("a described format and an enforced schema", async () => {
  const { relay, json } = await start();
  const format = { signed: "{body}", encoding: "hex", headers: { "X-Signature": "{signature}" } };
  expect(await json(`profiles define old --envelope false --format ${JSON.stringify(format)}`)).toMatchObject(
    {
      format,
      envelope: false,
    },
  );

  await relay('event-types set a.b --schema {"type":"object","required":["amount"]} --enforce-schema');
  expect(await json("event-types set a.b --description Paid")).toMatchObject({ enforce_schema: true });
  expect(await relay("events send a.b --data {}")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("amount"),
  });
  expect(await json("event-types set a.b --schema= --enforce-schema false")).toMatchObject({
    schema: null,
    enforce_schema: false,
  });
});

test("missed events are replayed, and an unknown --endpoint is an error", async () => {
  const { server, relay, json, receiver } = await start();
  const { id } = await server.createEndpoint({ url: receiver.url });
  await relay(`endpoints disable ${id}`);
  const event = await server.publish();
  await relay(`endpoints enable ${id}`);
  const replay = `deliveries replay --endpoint ${id} --status missed`;
  expect(await relay(replay)).toMatchObject(refused("--since is required"));
  expect(await json(`${replay} --since 1h`)).toMatchObject({ queued: 1 });
  expect(await receiver.received()).toMatchObject([{ headers: { "webhook-id": event.id } }]);

  for (const verb of ["list", "tail"])
    expect(await relay(`deliveries ${verb} --endpoint ${id}x`)).toMatchObject(refused("endpoint"));
});
