import { writeFileSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readEvents } from "../../src/cli/events/input.ts";
import { cli, refused, remote, said } from "../support/cli.ts";
import { runRelay } from "../support/process.ts";
import { startReceiver } from "../support/receiver.ts";
import { PUBLISH_KEY, startRelay } from "../support/relay.ts";
import { temporaryFolder } from "../support/storage.ts";

const EXACT = '{"z":1,"10":2,"id":9007199254740993, "p":1.10,"e":1e400,"n":-0,"s":"\u202eé"}';
const SEND = "events send invoice.paid --account acme";

describe("reading", () => {
  const read = (input: string, array?: string) =>
    readEvents(input, { type: "a", account: "acme", array }).map(({ line, event }) => [
      line,
      event.data.text,
    ]);

  test.each([
    [
      "CRLF",
      '{"a":1}\r\n2\r\n',
      [
        [1, '{"a":1}'],
        [2, "2"],
      ],
    ],
    [
      "CR, and no last break",
      '{"a":1}\r2',
      [
        [1, '{"a":1}'],
        [2, "2"],
      ],
    ],
    [
      "blank lines and spaces",
      '\n  "}" \n\n\t2\n\n',
      [
        [2, '"}"'],
        [4, "2"],
      ],
    ],
    [
      "indented documents",
      '{\n "a": 1\n}\n{\n}',
      [
        [1, '{\n "a": 1\n}'],
        [4, "{\n}"],
      ],
    ],
    [
      "an array",
      "[\n 1.0,\n 1.0,\n\n [1]\n]",
      [
        [2, "1.0"],
        [3, "1.0"],
        [5, "[1]"],
      ],
    ],
  ])("%s", (_, input, values) => expect(read(input, "each")).toEqual(values));

  test.each([
    ["1\n{oops}\n3", "Line 2 is not JSON"],
    ['1\n{"a":1\n{"a":2}\n', "starts on line 2 breaks on line 3"],
    ['{\n"a":1,\n"b":nope,\n"c":3\n}', "breaks on line 3"],
    ['1\n{"a":1\n', "Line 2 is not JSON"],
    ["1\n[1,2]", "Line 2 starts an array"],
    [`1\n"${"x".repeat(2 ** 20)}"`, "Line 2: The JSON is larger"],
  ])("bad input %# is named by its line", (input, message) => expect(() => read(input)).toThrow(message));

  test.each([
    ['{"amount":1}', "Without a type"],
    ['{"type":"a","data":1,"acount":"x"}', 'unknown field "acount"'],
    ['{"type":"a","data":1,"account":"other"}', "--account or RELAY_ACCOUNT says acme"],
  ])("%s is not taken for an event", (input, message) => {
    expect(() => readEvents(input, { account: "acme" })).toThrow(message);
  });
});

test("data keeps its bytes, and a finished run swallows nothing of a later one", async () => {
  const server = await startRelay();
  const receiver = await startReceiver();
  await server.createEndpoint({ url: receiver.url });
  const relay = cli(remote(server, PUBLISH_KEY));

  expect(await relay(SEND, `${EXACT}\n{oops\n`)).toMatchObject(refused("Line 2"));
  expect(await relay(SEND, Buffer.from('"é"', "latin1"))).toMatchObject(refused("not UTF-8"));
  expect(await server.deliveries()).toEqual([]);

  expect(await relay(SEND, `\ufeff${EXACT}\r\n${EXACT}\r\n`)).toMatchObject(said(/^Sent 2 events/));
  expect(await relay(SEND, `${EXACT}\n${EXACT}`)).toMatchObject(said(/^Sent 2 events/));
  expect(await relay(`${SEND} --run two`, EXACT)).toMatchObject(said(/^Sent evt_/));
  expect(await relay(`${SEND} --run two`, `1\n${EXACT}`)).toMatchObject({
    ...said(/^Sent 1 event,/),
    stderr: expect.stringContaining("Skipped 1 duplicate"),
  });
  const sent = await relay([...SEND.split(" "), "--data", EXACT, "--json"]);

  const bodies = (await receiver.received(7)).map(({ text }) => text);
  expect(bodies.filter((body) => body.endsWith(`"data":${EXACT}}`))).toHaveLength(6);
  const shown = await cli(remote(server))(`events show ${JSON.parse(sent.stdout).data[0].id} --json`);
  expect(shown.stdout).toContain(`"data":${EXACT}}`);
});

test("a run that the server refuses halfway names the line, and its rerun completes it", async () => {
  const server = await startRelay();
  await server.publish({ idempotency_key: "taken" });
  const relay = cli(remote(server));
  const file = (key: string) =>
    Array.from({ length: 1500 }, (_, index) =>
      JSON.stringify({
        account: "acme",
        type: "a",
        data: index % 7,
        ...(index === 1200 && { idempotency_key: key }),
      }),
    ).join("\n");

  expect(await relay("events send", file("taken"))).toMatchObject(refused("Line 1201: "));
  expect(await relay(SEND, "1")).toMatchObject(said(/^Sent evt_/));
  expect(await relay("events send", file("taken"))).toMatchObject(refused("Line 1201: "));
  expect(await relay("events send", file("free"))).toMatchObject(said(/^Sent 300 events/));
  expect(await server.query("select count(*) as count from events")).toEqual([{ count: 1502 }]);
  expect(await relay("events send", file("free"))).toMatchObject(said(/^Sent 1,499 events/));

  const large = `"${"x".repeat(2 ** 20 - 2)}"\n`.repeat(11);
  expect(await relay(SEND, large)).toMatchObject(said(/^Sent 11 events/));
});

test.each([
  ["on another machine", {}],
  ["where no file can be written", { XDG_STATE_HOME: devNull }],
])("a failed run names the --run that finishes it %s", async (_, env) => {
  const server = await startRelay();
  await server.publish({ idempotency_key: "taken" });
  const file = (key: string) => `{"type":"a","data":1}\n{"type":"a","data":2,"idempotency_key":"${key}"}`;
  const { stderr } = await cli({ ...remote(server), ...env })("events send --account acme", file("taken"));
  const [flag] = /--run [\w-]+/.exec(stderr) ?? [];
  const rerun = await cli({ ...remote(server), ...env })(`events send --account acme ${flag}`, file("free"));
  expect(rerun).toMatchObject(said(/^Sent 1 event,/));
});

test("a run that is still going is left alone, and one that was killed is finished under its keys", async () => {
  const server = await startReceiver("hang");
  const folder = temporaryFolder();
  writeFileSync(join(folder, "beat.json"), "{}");
  const start = async () => {
    const before = server.requests.length;
    const args = [...SEND.split(" "), "--file", join(folder, "beat.json")];
    const program = runRelay(args, { ...remote(server), XDG_STATE_HOME: folder });
    return { program, sent: (await server.received(before + 1))[before]?.text };
  };

  const [first, beside] = [await start(), await start()];
  expect(beside.sent).not.toBe(first.sent);
  await first.program.kill("SIGKILL");
  expect((await start()).sent).toBe(first.sent);
});

test("a failed run is finished by its input, mended, and by no other that shares an event with it", async () => {
  const server = await startRelay();
  const body = { schema: { type: "number" }, enforce_schema: true };
  await server.request("PUT", "/admin/v1/event_types/invoice.paid", { body });
  const folder = temporaryFolder();
  const relay = cli(remote(server), folder);
  const send = (file: string, ...lines: unknown[]) => {
    writeFileSync(join(folder, file), lines.map((line) => JSON.stringify(line)).join("\n"));
    return relay(`${SEND} --file ${file}`);
  };

  for (const [file, ...mended] of [
    ["day", 0, 1, 2, 3],
    ["copy", 1, 2, 3, 4],
  ] as const) {
    expect(await send("day", 1, "2", "3", "4")).toMatchObject(refused("confirmed 1 of 4"));
    expect(await send("beat", 1)).toMatchObject(said(/^Sent evt_/));
    expect(await send(file, ...mended)).toMatchObject(said(/^Sent 3 events/));
    expect(await send(file, ...mended)).toMatchObject(said(/^Sent 4 events/));
  }
});
