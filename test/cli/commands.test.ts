import { expect, test } from "vitest";
import { systemClock } from "../../src/runtime/clock.ts";
import { cli, refused, remote, said } from "../support/cli.ts";
import { startReceiver } from "../support/receiver.ts";
import { ADMIN_KEY, startRelay } from "../support/relay.ts";
import { temporaryFolder } from "../support/storage.ts";

async function start() {
  const server = await startRelay({ clock: systemClock });
  const relay = cli(remote(server));
  const json = async (command: string) => JSON.parse((await relay(`${command} --json`)).stdout);
  return { server, relay, json };
}

test("endpoints", async () => {
  const { relay, json } = await start();
  const create = `endpoints create --url ${(await startReceiver(200, 500)).url}`;
  expect(await relay(`${create} --account acme`)).toMatchObject(refused("--events is required"));
  expect(await relay(`${create} --events *`)).toMatchObject(refused("with --account"));
  const { id, secret } = await json(`${create} --account acme --events a.*,b --description old`);

  expect(await json(`endpoints update ${id} --description=`)).toMatchObject({
    description: null,
    event_types: ["a.*", "b"],
  });
  expect((await relay(`endpoints secret ${id}`)).stdout).toBe(`${secret}\n`);
  expect(await relay(`endpoints rotate-secret ${id} --overlap 1h`)).toMatchObject(said(/^whsec_/));
  expect(await relay(`endpoints test ${id}`)).toMatchObject(said(/response_status_code +200/));
  expect(await relay(`endpoints test ${id}`)).toMatchObject(refused("answered 500"));
  expect(await json(`endpoints disable ${id}`)).toMatchObject({ status: "disabled" });
  expect(await relay(`deliveries replay --endpoint ${id}`)).toMatchObject(refused("relay endpoints enable"));
  expect(await json(`endpoints enable ${id}`)).toMatchObject({ status: "enabled" });

  const replay = await json(`deliveries replay --endpoint ${id}`);
  expect(await json(`replays show ${replay.id}`)).toEqual(replay);
  expect(await relay(`replays cancel ${replay.id}`)).toMatchObject(said(/is done/));

  expect(await relay(`endpoints delete ${id}`)).toMatchObject(refused("Add --yes"));
  expect(await relay(`endpoints delete ${id} --yes`)).toMatchObject(said(/^Deleted/));
  expect(await json("endpoints list")).toEqual({ data: [], has_more: false });
});

test("accounts, members, keys and the dashboard", async () => {
  const { relay, json } = await start();
  expect(await json("accounts set free --api-access false")).toMatchObject({ api_access: false });
  await relay("members set ana --account acme --email ana@example.com --role owner");
  expect(await json("accounts list --limit 1")).toMatchObject({ data: [{}], has_more: true });
  expect((await relay("members list --account acme")).stdout).toBe(
    "ID   EMAIL            ROLE   MODULES\nana  ana@example.com  owner  *\n",
  );
  const { id } = await json("keys create --account acme --member ana --scopes webhooks:read");
  expect(await relay(`keys rotate ${id}`)).toMatchObject(said(/secret +rly_/));
  expect(await relay(`keys revoke ${id} --yes`)).toMatchObject(said(/^Revoked/));
  expect(await relay("dashboard")).toMatchObject(said(/^http:\S+#token=\S+\n$/));
  expect(await relay("dashboard --account=")).toMatchObject(refused("must be an account's id"));
  expect(await relay("accounts delete acme --yes")).toMatchObject(said(/^Deleted/));
});

test("event types and profiles", async () => {
  const { relay, json } = await start();
  await relay('event-types set a.b --module billing --example {"n":1.10}');
  expect(await relay("event-types set a.b --description Paid")).toMatchObject(
    said(/billing.*Paid.*{"n":1\.10}/s),
  );
  expect(
    await json("profiles define quick --schedule 1s,2s --jitter -0.1,0 --disable-on-410 false"),
  ).toMatchObject({
    schedule: ["1s", "2s"],
    jitter: [-0.1, 0],
    disable_on_410: false,
  });
  expect(await relay("profiles list")).toMatchObject(said(/quick +standard +standard +15s +1s 2s/));
});

test("no control character from the server is printed", async () => {
  const { server, relay, json } = await start();
  const hostile = "\x1b[2J\x07\r\n\x7f\u009b31m\u202eevil";
  const receiver = await startReceiver({ status: 200, body: hostile });
  const endpoint = await server.createEndpoint({ url: receiver.url, description: hostile });
  await server.request("PUT", "/admin/v1/accounts/acme", { body: { name: hostile } });
  await server.publish({ data: hostile });
  const delivery = await server.waitForDelivery({ status: "succeeded" });

  const commands = [`endpoints show ${endpoint.id}`, `deliveries show ${delivery.id}`, "accounts list"];
  for (const command of [...commands, ...commands.map((each) => `${each} --json`), "events list"]) {
    const { stdout } = await relay(command);
    expect(stdout).toContain("\\u009b31m\\u202eevil");
    expect(stdout.replaceAll("\n", "")).not.toMatch(/[\p{Control}\p{Bidi_Control}]/u);
  }
  expect(await json(`deliveries show ${delivery.id}`)).toMatchObject({ response_body: hostile });
});

test("a mistake is answered with what to do next", async () => {
  const { server, relay } = await start();
  const besidePostgres = cli(
    { RELAY_ADMIN_KEY: ADMIN_KEY, RELAY_HOST: "0.0.0.0", RELAY_PORT: "9000" },
    temporaryFolder(),
  );
  expect(await besidePostgres("events list")).toMatchObject(
    refused('export RELAY_URL=http://127.0.0.1:9000 RELAY_API_KEY="$RELAY_ADMIN_KEY"'),
  );
  expect(await cli(remote({ url: `${server.url}/public/v1` }))("events list")).toMatchObject(
    refused("Check that RELAY_URL"),
  );
  expect((await relay("events send a.b --data @\x1b[2J")).stderr).toMatch(
    /'@\\u001b\[2J'.*use --file.*--help/s,
  );
});

test("lists are narrowed by a search or a status, and replays are listed", async () => {
  const { server, relay, json } = await start();
  const { url } = await startReceiver();
  const old = await server.createEndpoint({ url: `${url}/old`, status: "disabled" });
  const shop = await server.createEndpoint({ url: `${url}/shop`, account: "globex" });
  const ids = async (command: string) => (await json(command)).data.map(({ id }: { id: string }) => id);
  expect(await ids("endpoints list --status disabled")).toEqual([old.id]);
  expect(await ids("endpoints list --search SHOP")).toEqual([shop.id]);
  expect(await relay("endpoints list --status off")).toMatchObject(refused("--status must be one of"));
  expect(await ids("accounts list --search LOBE")).toEqual(["globex"]);
  const replay = await json(`deliveries replay --endpoint ${shop.id}`);
  expect(await ids("replays list")).toEqual([replay.id]);
  expect(await relay(`deliveries replay --endpoint ${old.id} --enable`)).toMatchObject(said(/is done/));
  expect(await ids("endpoints list --status disabled")).toEqual([]);
});

test("a schema keeps its digits through a change to the rest of its entry", async () => {
  const { relay } = await start();
  const schema = '{"maximum":9223372036854775807}';
  for (const command of [`set big --schema ${schema}`, "set big --description Large", "show big --json"])
    expect((await relay(`event-types ${command}`)).stdout, command).toContain(schema);
});
