import net from "node:net";
import tls from "node:tls";
import { describe, expect, test } from "vitest";
import { DAY, SECOND } from "../../src/rules/duration.ts";
import type { ProxySettings } from "../../src/sending/proxy.ts";
import { times } from "../api/helpers.ts";
import { whileTimePasses } from "../notices/harness.ts";
import { listen, serveHttp, serveRaw, startSender } from "../sending/harness.ts";
import { requestFor, TIMEOUT } from "../sending/request.ts";
import { freePort } from "../support/ports.ts";
import { spawnRelay } from "../support/process.ts";
import { PROXY_LOGIN, proxyPrograms, startProxy } from "../support/proxies.ts";
import { startReceiver } from "../support/receiver.ts";
import { databases, startRelay } from "../support/relay.ts";
import { waitFor } from "../support/wait.ts";
import { authority, sendTest, serveHttps } from "./harness.ts";

const certificates = authority();

const through = (proxy: ProxySettings, policy = {}) => startSender(policy, 1000, proxy);

const WAITS_FOR_PROXY = { error: "internal_error", proxy_fault: expect.any(String) };

describe.each(proxyPrograms)("through %s", (program) => {
  test("Relay asks for the address that it checked, verifies the name, and keeps the tunnel", async () => {
    const proxy = await startProxy(program);
    const { sender, send, dns } = await through(proxy.settings);
    const [plain, secure] = [await serveHttp(), await serveHttps(certificates.issue("hooks.test"))];
    dns.answer("hooks.test", ["127.0.0.1"]);
    dns.answer("other.test", ["127.0.0.1"]);
    const sendSecurely = (host: string) =>
      sender.send({ ...requestFor(`https://${host}:${secure.port}`), tls: { id: "1", ca: certificates.ca } });

    for (let round = 0; round < 3; round++) {
      expect(await send(`http://hooks.test:${plain.port}/a?b`)).toMatchObject({ response_status_code: 200 });
      expect(await sendSecurely("hooks.test")).toMatchObject({
        response_status_code: 200,
        response_body: "ok",
      });
    }
    await waitFor("the proxy's log", () => proxy.tunnels().length >= 2);
    expect(proxy.tunnels()).toEqual([`127.0.0.1:${plain.port}`, `127.0.0.1:${secure.port}`]);
    expect(plain.requests[0]?.message).toMatchObject({
      url: "/a?b",
      headers: { host: `hooks.test:${plain.port}` },
    });
    expect(plain.requests[0]?.message.headers).not.toHaveProperty("proxy-authorization");
    expect((await sendSecurely("other.test"))?.error_detail).toContain("another host name");
  });

  test("a name that resolves to a forbidden address never reaches it, unless it is the one that judges", async () => {
    const [proxy, { port }] = [await startProxy(program), await serveHttp()];
    const url = `http://localhost:${port}`;
    const checking = await through(proxy.settings, { allowedNetworks: [] });
    expect(await checking.send(url)).toMatchObject({ error: "blocked_target" });

    const { sender, send } = await through({ ...proxy.settings, resolves: true }, { allowedNetworks: [] });
    expect(await sender.check(url)).toBeUndefined();
    expect(await send(`http://127.0.0.1:${port}`)).toMatchObject({ error: "blocked_target" });
    expect(await send(url)).toMatchObject({ response_status_code: 200 });
    await waitFor("the proxy's log", () => proxy.tunnels().length > 0);
    expect(proxy.tunnels()).toEqual([`localhost:${port}`]);
  });

  test("a receiver that is down, hangs up or stays silent is the one at fault", async () => {
    const { send, clock } = await through((await startProxy(program)).settings);
    const silent = await startReceiver("hang");
    const outcomes = [
      await send(`http://127.0.0.1:${await freePort()}`),
      await send((await startReceiver("reset")).url),
    ];
    const timingOut = send(silent.url);
    await silent.received();
    clock.advance(TIMEOUT);
    outcomes.push(await timingOut);

    const down = program === "tinyproxy" ? "host_unreachable" : "connection_refused";
    expect(outcomes.map(({ error }) => error)).toEqual([down, "connection_reset", "timeout"]);
    expect(outcomes.filter((outcome) => outcome.proxy_fault)).toEqual([]);
  });

  test("a wrong login, another protocol, a death in mid-request and a freeze are the proxy's faults", async () => {
    const [proxy, receiver] = [await startProxy(program), await startReceiver("hang")];
    for (const login of [undefined, { ...PROXY_LOGIN, password: "wrong" }]) {
      const { send } = await through({ ...proxy.settings, login });
      expect(await send(receiver.url)).toMatchObject(WAITS_FOR_PROXY);
    }
    const { port } = await serveRaw((socket) => socket.end("220 mail.test ready\r\n"));
    expect(await (await through({ ...proxy.settings, port })).send(receiver.url)).toMatchObject(
      WAITS_FOR_PROXY,
    );

    const { send, clock } = await through(proxy.settings);
    const cutOff = send(receiver.url);
    await receiver.received();
    await proxy.kill();
    expect(await cutOff).toMatchObject(WAITS_FOR_PROXY);

    await proxy.restart();
    proxy.freeze();
    const unanswered = send(receiver.url);
    const greetings = () => clock.waits.filter((ms) => ms === 3 * SECOND).length;
    const before = greetings();
    clock.advance(TIMEOUT);
    await waitFor("the proxy to be asked", () => greetings() > before);
    clock.advance(3 * SECOND);
    expect(await unanswered).toMatchObject({ proxy_fault: "it does not answer" });
  });
});

/** A proxy that answers a CONNECT in one way, and anything else in another. */
async function answering(connect: string, greeting: string, resolves = false) {
  const server = net.createServer((socket) =>
    socket.once("data", (bytes) => {
      const answer = `${bytes}`.startsWith("CONNECT") ? connect : greeting;
      socket.end(answer && `HTTP/1.1 ${answer}\r\n\r\n`);
    }),
  );
  const { port } = await listen(server);
  return through({ protocol: "http", host: "127.0.0.1", port, login: undefined, resolves });
}

const SMOKESCREEN = "407 Request rejected by proxy\r\nX-Smokescreen-Error: denied";

test.each([
  ["403 Forbidden", "400 Bad", true, "blocked_target"],
  [SMOKESCREEN, "500 Not a proxy request", true, "blocked_target"],
  ["403 Forbidden", "400 Bad", false, "internal_error"],
  ["400 Bad name", "400 Bad", true, "internal_error"],
  ["", "400 Bad", false, "internal_error"],
  ["503 No way there", "501 Unknown", false, "host_unreachable"],
  ["503 No proxy behind this", "503 No proxy behind this", false, "a wait"],
  ["405 Not a proxy", "200 OK", false, "a wait"],
])(
  "a CONNECT answered %j, and a greeting %j, with resolves %s, is %s",
  async (connect, greeting, resolves, result) => {
    const { send } = await answering(connect, greeting, resolves);
    const { error, proxy_fault } = await send((await serveHttp()).url);
    expect(proxy_fault ? "a wait" : error).toBe(result);
  },
);

test.runIf(proxyPrograms.includes("tinyproxy"))(
  "a proxy that denies Relay's own address blames no endpoint",
  async () => {
    const { settings } = await startProxy("tinyproxy", "Allow 127.0.0.2");
    const { send } = await through({ ...settings, resolves: true });
    expect(await send((await serveHttp()).url)).toMatchObject(WAITS_FOR_PROXY);
  },
);

test("an attempt that times out after an outage has ended is excused by it", async () => {
  const [proxy, receiver] = [net.createServer(), await serveHttp()];
  const { port, sockets } = await listen(proxy);
  const { send, clock } = await through({
    protocol: "http",
    host: "127.0.0.1",
    port,
    login: undefined,
    resolves: false,
  });
  const stranded = send(receiver.url);
  await waitFor("its connection", () => sockets.length > 0);
  proxy.close();
  expect(await send(`http://127.0.0.1:${await freePort()}`)).toMatchObject(WAITS_FOR_PROXY);
  await listen(
    net.createServer((socket) => socket.end("HTTP/1.1 400 Bad\r\n\r\n")),
    "127.0.0.1",
    port,
  );
  clock.advance(TIMEOUT);
  expect(await stranded).toMatchObject(WAITS_FOR_PROXY);
});

describe.runIf(proxyPrograms.includes("tinyproxy"))("a node", () => {
  test.each(databases)(
    "waits out an outage of days with no attempt used and nobody blamed, on %s",
    async (database) => {
      const [proxy, receiver] = [await startProxy("tinyproxy"), await startReceiver()];
      const relay = await startRelay({ database, env: { RELAY_PROXY_URL: proxy.url } });
      const endpoints = await Promise.all(
        times(20, (n) => relay.createEndpoint({ url: receiver.url, ordered: n < 5 })),
      );
      const faults = async () =>
        Number(/^relay_proxy_faults_total (\d+)/m.exec((await relay.request("GET", "/metrics")).text)?.[1]);
      await proxy.kill();
      expect((await sendTest(relay, endpoints[0] as { id: string })).error_detail).toContain(
        "proxy is not working",
      );
      expect(relay.logs.find(({ msg }) => msg.includes("RELAY_PROXY_URL"))?.cause).toContain("ECONNREFUSED");
      await relay.publish();
      await waitFor("every lane to meet the outage", async () => (await faults()) === 20);

      // Only one lane tries again at a time.
      for (let day = 1; day <= 4; day++) {
        relay.clock.advance(DAY);
        await waitFor("another try", async () => (await faults()) >= 20 + day);
      }
      expect(await faults()).toBe(24);
      expect(JSON.stringify(relay.logs)).not.toContain(PROXY_LOGIN.password);

      await proxy.restart();
      await whileTimePasses(relay, "the deliveries", () => receiver.requests.length === 20);
      for (const { id } of endpoints) {
        await relay.waitForDelivery({ endpoint_id: id, status: "succeeded", attempts: 1 });
        expect(await relay.endpoint(id)).toMatchObject({ status: "enabled", failing_since: null });
      }
    },
  );

  test("reaches an https proxy from its sending thread, also for a token, and only if it trusts it", async () => {
    const proxy = await startProxy("tinyproxy");
    const front = tls.createServer(certificates.issue("localhost"), (socket) => {
      const back = net.connect(proxy.settings.port, "127.0.0.1");
      socket
        .on("error", () => {})
        .pipe(back.on("error", () => {}))
        .pipe(socket);
    });
    const { port } = await listen(front);
    const receiver = await serveHttps(certificates.issue("localhost"));
    const tokens = await startReceiver({ status: 200, body: '{"access_token":"abc"}' });
    const untrusting = await through({ ...proxy.settings, protocol: "https", host: "localhost", port });
    expect(await untrusting.send(tokens.url)).toMatchObject(WAITS_FOR_PROXY);

    const RELAY_PROXY_URL = `https://${PROXY_LOGIN.username}:${PROXY_LOGIN.password}@localhost:${port}`;
    const relay = await spawnRelay({ env: { RELAY_PROXY_URL, NODE_EXTRA_CA_CERTS: certificates.caFile } });
    const auth = { type: "oauth2", token_url: tokens.url, client_id: "id", client_secret: "secret" };
    await relay.createEndpoint({ url: receiver.url, auth });
    await relay.waitForDelivery({ event_id: (await relay.publish()).id, status: "succeeded" });
    await waitFor("the proxy's log", () => proxy.tunnels().length >= 2);
    expect(proxy.tunnels()).toEqual([`127.0.0.1:${tokens.port}`, `127.0.0.1:${receiver.port}`]);
  });
});
