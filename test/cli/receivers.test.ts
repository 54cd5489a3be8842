import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { RawJson, Relay } from "../../src/client/index.ts";
import { systemClock } from "../../src/runtime/clock.ts";
import { createCertificateAuthority } from "../support/certificates.ts";
import { cli, refused, remote, said } from "../support/cli.ts";
import { runProgram, runRelay } from "../support/process.ts";
import { startReceiver } from "../support/receiver.ts";
import { ACCOUNT, ADMIN_KEY, startRelay } from "../support/relay.ts";
import { temporaryFolder } from "../support/storage.ts";

async function start() {
  const server = await startRelay({ clock: systemClock });
  const folder = temporaryFolder();
  const secrets = { RELAY_AUTH_PASSWORD: "hunter2\n", RELAY_AUTH_CLIENT_SECRET: "hunter2" };
  const relay = cli({ ...remote(server), RELAY_ACCOUNT: ACCOUNT, ...secrets }, folder);
  const save = (name: string, text: string) =>
    writeFileSync(join(folder, name), `\ufeff${text}\n`.replaceAll("\n", "\r\n"));
  const create = async (flags: string) =>
    JSON.parse((await relay(`endpoints create --events * --json ${flags}`)).stdout);
  const refuses = (id: string, cases: [flags: string, words: string][]) =>
    Promise.all(
      cases.map(async ([flags, words]) => {
        const outcome = await relay(`endpoints update ${id} ${flags}`);
        expect(outcome).toMatchObject(refused(words));
        expect(outcome.stderr).not.toContain("hunter2");
      }),
    );
  return { server, relay, save, create, refuses };
}

test("auth and a template are set, used and cleared", async () => {
  const { relay, save, create, refuses } = await start();
  const [receiver, tokens] = await Promise.all([
    startReceiver(),
    startReceiver({ status: 200, body: '{"access_token":"abc","token_type":"Bearer"}' }),
  ]);
  save("slack.json", '{"text":"{{type}}"}');
  const { id } = await create(`--url ${receiver.url} --template slack.json --auth basic --username bob`);
  await relay(`endpoints test ${id}`);
  const oauth = "--auth oauth2 --client-id relay --token-url";
  expect(await relay(`endpoints update ${id} ${oauth} ${tokens.url} --template ["{{type}}"]`)).toMatchObject(
    said(/template +\["{{type}}"\]\n.*auth +oauth2\n/s),
  );
  await relay(`endpoints test ${id}`);
  expect(receiver.requests).toMatchObject([
    { text: '{"text":"relay.test"}', headers: { authorization: `Basic ${btoa("bob:hunter2")}` } },
    { text: '["relay.test"]', headers: { authorization: "Bearer abc" } },
  ]);

  await refuses(id, [
    ["--auth bob:hunter2", "--auth takes basic, oauth2"],
    ["--password=hunter2", "--password goes with --auth basic"],
    ["--auth basic --username bob:hunter2", "--username must not contain a colon"],
    [`${oauth} nowhere`, "--token-url: "],
    ["--header Authorization:hunter2", "--auth sets the header Authorization, and so does --header"],
    [`--url ${tokens.url}`, "give --auth again, or --auth ''"],
  ]);
  expect((await relay(`endpoints update ${id} --auth= --template=`)).stdout).not.toMatch(
    /^(auth|template) /m,
  );
});

test("certificates are read from files, shown, and never dropped unasked", async () => {
  const { relay, save, create, refuses } = await start();
  const authority = createCertificateAuthority();
  onTestFinished(authority.remove);
  const { cert, key } = authority.issue("client.test");
  save("client.pem", cert);
  save("client.key", key);
  const url = (await startReceiver()).url.replace("http:", "https:");
  const ca = `--tls-ca ${authority.caFile}`;
  const { id } = await create(`--url ${url} ${ca} --tls-cert client.pem --tls-key client.key`);
  expect(await relay(`endpoints show ${id}`)).toMatchObject(
    said(/tls_ca +CN=relay-test-ca \(expires .*\ntls_cert +CN=client.test \(expires /),
  );
  await refuses(id, [
    [ca, "Give --tls-cert and --tls-key again"],
    [`${ca} --tls-cert client.pem`, "--tls-key is required with --tls-cert"],
    ["--tls-key hunter2", "the file that --tls-key names: no such file"],
  ]);
  expect(await relay(`endpoints update ${id} --tls-ca= --tls-cert= --json`)).toMatchObject(
    said(/"tls":null/),
  );
});

test("poll prints each event once, and acknowledges none that it could not write", async () => {
  const { server, relay, create } = await start();
  const { id, secret } = await create("--kind poll");
  expect(await relay("endpoints list")).toMatchObject(said(/\(poll\)/));
  const { events } = new Relay({ url: server.url, apiKey: ADMIN_KEY });
  const publish = (data: string) =>
    events.publish({ account: ACCOUNT, type: "a.b", data: new RawJson(data) });
  await publish('{"n": 9007199254740993.0}');
  await publish("[1,\n2]");

  const env = { RELAY_URL: server.url, RELAY_POLL_SECRET: `${secret}\n` };
  const toReadOnly = `"$0" dist/cli/main.js endpoints poll ${id} 1</dev/null`;
  const unwritable = runProgram("sh", ["-c", toReadOnly, process.execPath], env);
  expect(await unwritable.exited).toMatchObject({ code: 1 });
  expect(unwritable.stderr).toEqual([expect.stringContaining("Cannot write the output")]);

  expect(await relay(`endpoints poll ${id}`)).toMatchObject(
    said(/^{"id":"evt_.*"data":{"n": 9007199254740993\.0}}\n{.*"data":\[1, 2\]}\n$/),
  );
  const follower = runRelay(["endpoints", "poll", id, "--follow"], env);
  const next = await publish("3");
  expect(JSON.parse(await follower.printed(/evt_/))).toMatchObject({ id: next.id, data: 3 });
  expect(await relay(`endpoints delete ${id}`)).toMatchObject(refused("(a poll endpoint)"));
  await relay(`endpoints delete ${id} --yes`);
  expect(await follower.exited).toMatchObject({ code: 1 });
  expect(follower.stderr).toEqual([expect.stringContaining("RELAY_POLL_SECRET is not the secret")]);
});
