import type { ServerResponse } from "node:http";
import { describe, expect, test, vi } from "vitest";
import { MINUTE, SECOND } from "../../src/rules/duration.ts";
import { Stagger } from "../../src/sending/stagger.ts";
import { times } from "../api/helpers.ts";
import { waitFor } from "../support/wait.ts";
import { serveHttp, serveRaw, startSender } from "./harness.ts";
import { requestFor, TIMEOUT } from "./request.ts";

const OK = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n";

/** Answers every request with these further headers, and never hangs up. */
const serveSteadily = (headers = "") =>
  serveRaw((socket) =>
    socket.on("data", () => socket.write(`${OK}${headers}\r\n`)).write(`${OK}${headers}\r\n`),
  );

/** Holds back the growth of lines, which goes by real time, until the test ends or moves it. */
function stopGrowth(onFinished: (undo: () => void) => void): void {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onFinished(() => void vi.useRealTimers());
}

describe("an idle connection", () => {
  test.each([
    ["", 3 * MINUTE],
    ["Keep-Alive: timeout=5, max=100\r\n", 4 * SECOND],
    ["Keep-Alive: timeout=1\r\n", SECOND / 2],
  ])("after %j is kept for %i ms, and then closed", async (headers, keptMs) => {
    const { send, clock } = await startSender();
    const { url, sockets } = await serveSteadily(headers);
    await send(url);
    clock.advance(keptMs - 1);
    await send(url);
    expect(sockets).toHaveLength(1);
    clock.advance(keptMs);
    await send(url);
    expect(sockets).toHaveLength(2);
    clock.advance(5 * SECOND);
    await waitFor("the old one to close", () => sockets[0]?.destroyed);
  });

  test("that gets bytes unasked is closed, so that they answer nobody's request", async () => {
    const { send } = await startSender();
    const { url, sockets } = await serveSteadily();
    await send(url);
    sockets[0]?.write("HTTP/1.1 410 Gone\r\nContent-Length: 0\r\n\r\n");
    await waitFor("it to close", () => sockets[0]?.destroyed);
    expect(await send(url)).toMatchObject({ response_status_code: 200 });
  });

  test.each(["Content-Length: 0\r\n", ""])(
    "whose goodbye by 408 crosses a request is replaced within the attempt %#",
    async (length) => {
      const { send } = await startSender();
      const goodbye = `HTTP/1.1 408 Request Timeout\r\nConnection: close\r\n${length}\r\n`;
      const { url } = await serveRaw((socket) =>
        socket.once("data", () => socket.end(goodbye)).write(`${OK}\r\n`),
      );
      await send(url);
      expect(await send(url)).toMatchObject({ response_status_code: 200 });
    },
  );

  test("that proves stale is not replaced for a request that has been withdrawn since", async () => {
    const { send, sender } = await startSender();
    const { url, sockets } = await serveRaw((socket) =>
      socket.once("data", () => socket.destroy()).write(`${OK}\r\n`),
    );
    await send(url);
    const outcome = send(url);
    sender.withdraw();
    expect(await outcome).toBeUndefined();
    expect(sockets).toHaveLength(1);
  });

  test("carries no request whose lookup has used up its time", async () => {
    const { send, dns, clock } = await startSender();
    dns.answer("hooks.test", ["127.0.0.1"]);
    const { port, requests, sockets } = await serveHttp();
    await send(`http://hooks.test:${port}`);
    const outcome = send(`http://hooks.test:${port}`);
    // The deadline passes, and its timer has yet to fire.
    vi.spyOn(clock, "elapsed").mockReturnValue(clock.elapsed() + TIMEOUT);
    await waitFor("the lookup", () => dns.queries.length === 4);
    await send((await serveHttp()).url);
    clock.advance(TIMEOUT);
    expect(await outcome).toMatchObject({ error: "timeout" });
    await waitFor("the connection to close", () => sockets[0]?.destroyed);
    expect(requests).toHaveLength(1);
  });

  test("makes room at the limit, and the account that has the most gives it up", async () => {
    const { sender } = await startSender({}, 4);
    const [modest, ...many] = await Promise.all(times(9, () => serveSteadily()));
    // Busy connections do not count, or one account's hanging requests would leave no room for anyone's.
    const hanging = await serveHttp(() => {});
    for (const account of times(5, (n) => `stuck${n}`))
      void sender.send(requestFor(hanging.url, "{}", account));
    await sender.send(requestFor(`${modest?.url}`, "{}", "modest"));
    for (const { url } of many) await sender.send(requestFor(url, "{}", "greedy"));
    const open = () => many.map(({ sockets }) => !sockets[0]?.destroyed);
    await expect.poll(open).toEqual([false, false, false, false, false, true, true, true]);
    await sender.send(requestFor(`${modest?.url}`, "{}", "modest"));
    expect(modest?.sockets).toHaveLength(1);
  });
});

describe("a burst", () => {
  test("shares one connection while that keeps up", async ({ onTestFinished }) => {
    stopGrowth(onTestFinished);
    const { send } = await startSender();
    const { url, sockets, requests } = await serveHttp();
    await Promise.all(times(50, () => send(url)));
    expect([requests.length, sockets.length]).toEqual([50, 1]);
  });

  test("doubles its connections while it waits, and its waiting uses none of the timeout", async ({
    onTestFinished,
  }) => {
    stopGrowth(onTestFinished);
    const { send, clock } = await startSender();
    const held: ServerResponse[] = [];
    const { url, sockets } = await serveHttp((response) => held.push(response));
    const [first, ...rest] = times(9, () => send(url));
    await waitFor("the first request", () => held.length === 1);
    clock.advance(TIMEOUT);
    expect(await first).toMatchObject({ error: "timeout" });

    // The connection that timed out is replaced at once.
    for (const arrived of [2, 3, 5, 9]) {
      await waitFor(`${arrived} requests`, () => held.length >= arrived);
      expect(sockets).toHaveLength(arrived);
      vi.advanceTimersToNextTimer();
    }
    clock.advance(TIMEOUT - 1);
    for (const response of held) response.end();
    expect(await Promise.all(rest)).toMatchObject(
      times(8, () => ({ response_status_code: 200, waited_ms: TIMEOUT })),
    );
  });

  test("adds no connection while a handshake is unanswered, until that has taken 2 s", async ({
    onTestFinished,
  }) => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
    onTestFinished(() => void vi.useRealTimers());
    const { send } = await startSender();
    const [{ port, sockets }, other] = await Promise.all([serveRaw(() => {}), serveHttp()]);
    for (const url of times(50, () => `https://127.0.0.1:${port}`)) void send(url);
    for (const [ms, opened] of [
      [1900, 1],
      [200, 2],
      [1800, 2],
      [200, 4],
    ] as const) {
      vi.advanceTimersByTime(ms);
      // By the time of this answer, whatever was opened before has been accepted.
      await send(other.url);
      await send(other.url);
      expect(sockets).toHaveLength(opened);
    }
  });

  test("that hangs does not keep another account from the same host", async ({ onTestFinished }) => {
    stopGrowth(onTestFinished);
    const { sender } = await startSender();
    const { url } = await serveHttp((response) => response.req.url === "/hang" || response.end());
    const stuck = times(20, () => sender.send(requestFor(`${url}hang`, "{}", "stuck")));
    for (let sent = 0; sent < 3; sent++)
      expect(await sender.send(requestFor(url, "{}", "other"))).toMatchObject({ response_status_code: 200 });
    sender.close();
    expect(await Promise.all(stuck)).toMatchObject(times(20, () => ({ error: "internal_error" })));
  });

  test("is withdrawn unsent after a 429, but for other endpoints' requests", async ({ onTestFinished }) => {
    stopGrowth(onTestFinished);
    const { send } = await startSender();
    const { url, requests } = await serveHttp((response) => response.writeHead(429).end());
    const outcomes = await Promise.all([...times(50, () => send(url)), send(`${url}other`)]);
    expect(outcomes.map((outcome) => outcome?.response_status_code)).toEqual([
      429,
      ...times(49, () => undefined),
      429,
    ]);
    expect(requests).toHaveLength(2);
  });

  test("is withdrawn whole if none has left, and the connection that was opening is kept", async ({
    onTestFinished,
  }) => {
    stopGrowth(onTestFinished);
    const { send, sender } = await startSender();
    const { url, requests, sockets } = await serveHttp();
    const outcomes = times(3, () => send(url));
    sender.withdraw();
    expect(await Promise.all(outcomes)).toEqual([undefined, undefined, undefined]);
    await send(url);
    expect([requests.length, sockets.length]).toEqual([1, 1]);
  });

  test("at a closed port fails every request, with no wait", async ({ onTestFinished }) => {
    stopGrowth(onTestFinished);
    const { send } = await startSender();
    const { url, server } = await serveHttp();
    server.close();
    const outcomes = await Promise.all(times(50, () => send(url)));
    expect(outcomes).toMatchObject(times(50, () => ({ error: "connection_refused" })));
  });
});

test("handshakes start a few at a time, with accounts in turn, and one that hangs makes room", ({
  onTestFinished,
}) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const handshakes = new Stagger({ atOnce: 8, countedMs: 10 });
  const started: string[] = [];
  const ends: (() => void)[] = [];
  for (const account of [...times(100, () => "many"), "one"]) {
    handshakes.inTurn(account, () => {
      started.push(account);
      ends.push(handshakes.count());
    });
  }
  expect(started).toHaveLength(8);
  for (const end of ends.slice(0, 2)) end();
  expect(started.slice(8)).toEqual(["many", "one"]);
  vi.advanceTimersByTime(10);
  expect(started).toHaveLength(18);
});

test("lookups take turns by account, and one that is withdrawn from its turn is never made", async ({
  onTestFinished,
}) => {
  stopGrowth(onTestFinished);
  const { sender, dns, clock } = await startSender();
  dns.answer("*.silent.test", "silent");
  dns.answer("hooks.test", ["127.0.0.1"]);
  const { port } = await serveHttp();
  const silent = times(50, (n) => sender.send(requestFor(`http://h${n}.silent.test/`, "{}", "many")));
  const other = sender.send(requestFor(`http://hooks.test:${port}/`, "{}", "other"));
  clock.advance(SECOND);
  vi.advanceTimersToNextTimer();
  sender.withdraw("http://h49.silent.test/");
  expect(await other).toMatchObject({ response_status_code: 200, waited_ms: SECOND });
  expect(await silent.at(-1)).toBeUndefined();
  vi.runAllTimers();
  await waitFor("the last lookup", () => dns.queries.includes("A h48.silent.test"));
  expect(dns.queries).not.toContain("A h49.silent.test");
});

test.each(["", "Connection: close\r\n"])(
  "whoever spaces requests out hears of a connection's opening, unless each request needs one %#",
  async (headers) => {
    const { sender } = await startSender();
    const { url } = await serveSteadily(headers);
    const heard: unknown[] = [];
    for (const request of times(2, () => requestFor(url))) {
      await sender.send(request, (isWaiting) => heard.push(isWaiting));
      heard.push("answered");
    }
    expect(heard).toEqual([true, false, "answered", "answered"]);
  },
);
