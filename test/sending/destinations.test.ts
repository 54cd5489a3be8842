import { describe, expect, test, vi } from "vitest";
import { parseHosts, readHostsFile } from "../../src/sending/hosts-file.ts";
import { checkUrl } from "../../src/sending/policy.ts";
import { serveHttp, startSender } from "./harness.ts";
import { LOOPBACK, requestFor, TIMEOUT } from "./request.ts";

const DELIVERED = { response_status_code: 200, error: null };

describe("the policy, on save and on an attempt", () => {
  test.each([
    "127.0.0.1",
    "[::1]",
    "[::ffff:127.0.0.1]",
    "2130706433",
    "0x7f.1",
    "127.1",
    "127.0.0.1.",
    "LOCALHOST.",
    "app.localhost",
  ])("blocks a listener on loopback named as %s", async (host) => {
    const { send, sender } = await startSender({ allowedNetworks: [] });
    const { port, sockets } = await serveHttp();
    const url = `http://${host}:${port}/`;
    const detail = expect.stringContaining("RELAY_ALLOWED_NETWORKS");
    expect(await sender.check(url)).toEqual({ error: "blocked_target", detail });
    expect(await send(url)).toMatchObject({ error: "blocked_target", error_detail: detail });
    expect(sockets).toEqual([]);
  });

  test.each([
    ["http://127.0.0.1:PORT", "blocked_protocol", "RELAY_ALLOW_HTTP"],
    ["ftp://127.0.0.1:PORT", "blocked_protocol", "https://"],
    ["https://127.0.0.1:PORT", "blocked_port", "RELAY_ALLOWED_PORTS"],
    ["https://ann:hunter2@127.0.0.1:PORT", "credentials_in_url", "password"],
    ["https://:hunter2@127.0.0.1:PORT", "credentials_in_url", "password"],
    ["127.0.0.1:PORT/hooks", "invalid_url", "https://"],
    ["https://127.0.0.1:PORT/a\nb", "invalid_url", "https://"],
    ["https://127.0.0.1:PORT/\0", "invalid_url", "https://"],
  ])("refuses %j as %s", async (template, error, hint) => {
    const { send, sender } = await startSender({ allowHttp: false, allowedPorts: [[1, 1]] });
    const { port, sockets } = await serveHttp();
    const url = template.replace("PORT", String(port));
    expect(await sender.check(url)).toEqual({ error, detail: expect.stringContaining(hint) });
    expect(await send(url)).toMatchObject({ error, response_status_code: null });
    expect(sockets).toEqual([]);
  });

  test("allows ports 80, 443 and 1024 up by default", async () => {
    const { sender } = await startSender();
    const allowed = async (port: number) => !(await sender.check(`https://127.0.0.1:${port}`));
    expect(await Promise.all([80, 443, 1024, 65535].map(allowed))).not.toContain(false);
    expect(await Promise.all([0, 25, 444, 1023].map(allowed))).not.toContain(true);
  });

  test.each([[["127.0.0.1"]], [["127.0.0.2", "127.0.0.1"]], [["127.0.0.2", "::1"]]])(
    "blocks a name that has changed to %j, even with a pooled connection",
    async (addresses) => {
      const { send, sender, dns } = await startSender({ allowedNetworks: ["127.0.0.2/32"] });
      const forbidden = await serveHttp();
      const allowed = await serveHttp(undefined, "127.0.0.2", forbidden.port);
      const url = `http://hooks.test:${forbidden.port}/`;
      dns.answer("hooks.test", ["127.0.0.2"]);
      expect(await sender.check(url)).toBeUndefined();
      expect(await send(url)).toMatchObject(DELIVERED);

      dns.answer("hooks.test", addresses);
      expect(await send(url)).toMatchObject({
        error: "blocked_target",
        error_detail: expect.not.stringMatching(/127\.|::1/),
      });
      expect(forbidden.sockets).toEqual([]);
      expect(allowed.requests).toHaveLength(1);
    },
  );
});

describe("saving", () => {
  test("takes a name that does not resolve, or whose DNS is silent for 2 s", async () => {
    const { sender, dns, clock } = await startSender();
    expect(await sender.check("https://unknown.test/")).toBeUndefined();
    dns.answer("silent.test", "silent");
    const checked = sender.check("https://silent.test/");
    clock.advance(2000);
    expect(await checked).toBeUndefined();
  });

  test("neither fills nor reads the cache", async () => {
    const { send, sender, dns } = await startSender({ allowedNetworks: ["127.0.0.2/32"] });
    const { port } = await serveHttp(undefined, "127.0.0.2");
    const url = `http://hooks.test:${port}/`;
    dns.answer("hooks.test", ["127.0.0.1"], { ttl: 300 });
    expect(await sender.check(url)).toMatchObject({ error: "blocked_target" });
    dns.answer("hooks.test", ["127.0.0.2"], { ttl: 300 });
    expect(await send(url)).toMatchObject(DELIVERED);
    dns.answer("hooks.test", ["127.0.0.1"], { ttl: 300 });
    expect(await sender.check(url)).toMatchObject({ error: "blocked_target" });
  });
});

describe("DNS", () => {
  test("an unknown name, or one without addresses, is dns_failed", async () => {
    const { send, dns } = await startSender();
    dns.answer("empty.test", []);
    for (const name of ["unknown.test", "empty.test"]) {
      expect(await send(`https://${name}/`)).toMatchObject({
        error: "dns_failed",
        error_detail: `${name} has no address in DNS.`,
      });
    }
  });

  test("20 silent names hold back no other, and time out at their deadline", async () => {
    const { send, dns, clock } = await startSender({ allowedNetworks: ["127.0.0.0/8", "::1/128"] });
    const { port } = await serveHttp();
    const stuck = Array.from({ length: 20 }, (_, index) => {
      dns.answer(`silent${index}.test`, "silent");
      return send(`http://silent${index}.test:${port}`);
    });
    dns.answer("hooks.test", ["127.0.0.1"]);
    expect(await send(`http://hooks.test:${port}`)).toMatchObject(DELIVERED);
    expect(await send(`http://localhost:${port}`)).toMatchObject(DELIVERED);
    expect(dns.queries).not.toContain("A localhost");
    clock.advance(TIMEOUT);
    expect((await Promise.all(stuck)).map(({ error }) => error)).toEqual(Array(20).fill("timeout"));
  });

  test("the hosts file is read with its aliases and comments", () => {
    expect(readHostsFile().get("localhost")).toContain("127.0.0.1");
    const hosts = parseHosts("# 127.0.0.9 old\r\n 127.0.0.2\tApp app.lan # note\r\n::1 app\nnonsense here\n");
    expect(Object.fromEntries(hosts)).toEqual({ app: ["127.0.0.2", "::1"], "app.lan": ["127.0.0.2"] });
  });

  test.each([
    [2, 2000],
    [300, 5000],
  ])("attempts share one query, and keep a TTL of %i s for %i ms", async (ttl, kept) => {
    const { send, dns, clock } = await startSender();
    const before = await serveHttp();
    const after = await serveHttp(undefined, "127.0.0.2", before.port);
    const url = `http://hooks.test:${before.port}/`;
    dns.answer("hooks.test", ["127.0.0.1"], { ttl });
    await Promise.all([send(url), send(url), send(`${url}other`)]);

    dns.answer("hooks.test", ["127.0.0.2"], { ttl });
    clock.advance(kept - 1);
    await send(url);
    expect(dns.queries.toSorted()).toEqual(["A hooks.test", "AAAA hooks.test"]);
    clock.advance(1);
    await send(url);
    expect([before.requests.length, after.requests.length]).toEqual([4, 1]);
  });

  test("an unanswered AAAA query does not lose the A answer", async () => {
    const { send, dns, clock } = await startSender();
    const { port } = await serveHttp();
    dns.answer("hooks.test", ["127.0.0.1"], { ignore: "AAAA" });
    const outcome = send(`http://hooks.test:${port}`);
    await vi.waitFor(() => expect(clock.waits).toContain(200));
    clock.advance(200);
    expect(await outcome).toMatchObject(DELIVERED);
  });

  test("a lost A query is asked again, though the AAAA query has been answered", async () => {
    const { send, dns, clock } = await startSender({ allowedNetworks: ["127.0.0.0/8", "::1/128"] });
    const { port } = await serveHttp();
    dns.answer("hooks.test", ["127.0.0.1", "::1"], { ttl: 60, ignore: "A" });
    const outcome = send(`http://hooks.test:${port}`);
    await vi.waitFor(() => expect(clock.waits).toContain(4000));
    dns.answer("hooks.test", ["127.0.0.1", "::1"], { ttl: 60 });
    clock.advance(3000);
    expect(await outcome).toMatchObject(DELIVERED);
  });

  test("IPv6 addresses are not kept when the A query got no answer", async () => {
    const { send, dns, clock } = await startSender({ allowedNetworks: ["127.0.0.0/8"] });
    const { port } = await serveHttp();
    dns.answer("hooks.test", ["::1"], { ttl: 60, ignore: "A" });
    const outcome = send(`http://hooks.test:${port}`);
    await vi.waitFor(() => expect(clock.waits).toContain(4000));
    clock.advance(4000);
    expect(await outcome).toMatchObject({ error: "blocked_target" });
    dns.answer("hooks.test", ["127.0.0.1"]);
    expect(await send(`http://hooks.test:${port}`)).toMatchObject(DELIVERED);
  });

  test("of two addresses the one that listens gets the webhook, and is tried first from then on", async () => {
    const { send, dns } = await startSender();
    const second = await serveHttp(undefined, "127.0.0.2");
    const url = `http://hooks.test:${second.port}`;
    dns.answer("hooks.test", ["127.0.0.3", "127.0.0.2"]);
    expect(await send(url)).toMatchObject(DELIVERED);
    await serveHttp(undefined, "127.0.0.3", second.port);
    await send(url);
    expect(second.requests).toHaveLength(2);
  });
});

test.each([
  ["under_score.test", "under_score.test"],
  ["bücher.test", "xn--bcher-kva.test"],
])("%s is sent as %s, with its path and query unchanged", async (host, sentAs) => {
  const { send, dns } = await startSender();
  const { port, requests } = await serveHttp();
  const path = "/a//b/?sp=%2Ft%2Fm&a=b+c";
  dns.answer(sentAs, ["127.0.0.1"]);
  expect(await send(`http://${host}:${port}${path}#fragment`)).toMatchObject(DELIVERED);
  expect(requests[0]?.message.url).toBe(path);
  expect(requests[0]?.message.headers.host).toBe(`${sentAs}:${port}`);
});

test("accented letters in a host name are judged the same however often they are checked", () => {
  const verdicts = new Set<string>();
  for (let round = 0; round < 20_000; round++) {
    const checked = ["https://münchen.test/", "https://a\u00c3\u00a0.test/"].map((url) =>
      checkUrl(url, LOOPBACK),
    );
    verdicts.add(checked.map((each) => "error" in each).join());
  }
  expect([...verdicts]).toEqual(["false,true"]);
});

test("whoever spaces requests out hears of the wait for a lookup", async () => {
  const { sender, dns } = await startSender();
  const { port } = await serveHttp();
  dns.answer("hooks.test", ["127.0.0.1"]);
  const heard: boolean[] = [];
  await sender.send(requestFor(`http://hooks.test:${port}`), (isWaiting) => heard.push(isWaiting));
  expect(heard).toEqual([true, false]);
});
