import https from "node:https";
import tls from "node:tls";
import { afterAll, expect, test } from "vitest";
import { createCertificateAuthority } from "../support/certificates.ts";
import { listen, sendFromChild, serveHttp, startSender } from "./harness.ts";

const authority = createCertificateAuthority();
afterAll(() => authority.remove());

const serveHttps = (keys: https.ServerOptions) =>
  listen(https.createServer(keys, (_, response) => response.end("ok")));
const tlsError = (detail: string) => ({ error: "tls_error", error_detail: expect.stringContaining(detail) });

test("a private authority is trusted for valid certificates only", { timeout: 30_000 }, async () => {
  const { dns } = await startSender();
  dns.answer("hooks.test", ["127.0.0.1"]);
  dns.answer("other.test", ["127.0.0.1"]);
  const valid = await serveHttps(authority.issue("hooks.test"));
  const expired = await serveHttps(authority.issue("hooks.test", { year: 2020 }));
  const urls = [
    `https://hooks.test:${valid.port}`,
    `https://hooks.test.:${valid.port}`,
    // A connection to this address is pooled by now, but was verified for another name.
    `https://other.test:${valid.port}`,
    `https://127.0.0.1:${valid.port}`,
    `https://hooks.test:${expired.port}`,
  ];

  const outcomes = await sendFromChild(
    { dnsServer: dns.address, urls },
    { NODE_EXTRA_CA_CERTS: authority.caFile },
  );
  expect(outcomes).toMatchObject([
    { response_status_code: 200, response_body: "ok" },
    { response_status_code: 200, timings: { connect_ms: 0, tls_ms: 0 } },
    tlsError("another host name"),
    tlsError("another host name"),
    tlsError("expired"),
  ]);
  expect(valid.sockets).toHaveLength(3);
});

test("quick answers under load cost no further handshakes", async () => {
  const { dns } = await startSender();
  dns.answer("hooks.test", ["127.0.0.1"]);
  const { port, sockets } = await serveHttps(authority.issue("hooks.test"));
  const [senders, urls] = [50, Array(40).fill(`https://hooks.test:${port}`)];

  const outcomes = await sendFromChild(
    { dnsServer: dns.address, urls, senders },
    { NODE_EXTRA_CA_CERTS: authority.caFile },
  );
  expect(outcomes.filter((outcome) => outcome.response_status_code === 200)).toHaveLength(2000);
  expect(sockets.length).toBeLessThanOrEqual(senders);
});

test.each([
  ["self-signed", () => serveHttps(authority.selfSigned("hooks.test"))],
  ["not from a trusted authority", () => serveHttps(authority.issue("hooks.test"))],
  ["does not speak TLS", () => serveHttp()],
])("tls_error says: %s", async (detail, serve) => {
  const { send, dns } = await startSender();
  dns.answer("hooks.test", ["127.0.0.1"]);
  const { port } = await serve();
  expect(await send(`https://hooks.test:${port}`)).toMatchObject(tlsError(detail));
});

test("a server that Relay cannot agree with is told what to change", async () => {
  const { dns } = await startSender();
  dns.answer("hooks.test", ["127.0.0.1"]);
  const keys = authority.issue("hooks.test");
  const cases: [https.ServerOptions, string][] = [
    [{ minVersion: "TLSv1.1", maxVersion: "TLSv1.1", ciphers: "DEFAULT@SECLEVEL=0" }, "Enable TLS 1.2"],
    [{ requestCert: true }, "client certificate"],
    [{ requestCert: true, maxVersion: "TLSv1.2" }, "client certificate"],
    [{ ciphers: "ECDHE-ECDSA-NULL-SHA@SECLEVEL=0", maxVersion: "TLSv1.2" }, "no cipher"],
  ];
  const servers = await Promise.all(cases.map(([options]) => serveHttps({ ...keys, ...options })));
  const urls = servers.map(({ port }) => `https://hooks.test:${port}`);
  expect(
    await sendFromChild({ dnsServer: dns.address, urls }, { NODE_EXTRA_CA_CERTS: authority.caFile }),
  ).toMatchObject(cases.map(([, detail]) => tlsError(detail)));
});

test("a second answer to one request is not taken for that of the next in line", async () => {
  const { dns } = await startSender();
  dns.answer("hooks.test", ["127.0.0.1"]);
  const answer = (text: string) => `HTTP/1.1 200 OK\r\nContent-Length: ${text.length}\r\n\r\n${text}`;
  // A TLS record holds 16 KiB, so the second answer comes in the same write and is read apart.
  const first = answer("x".repeat(16_384 - answer("").length - 4));
  const server = tls.createServer(authority.issue("hooks.test"), (socket) =>
    socket.on("error", () => {}).on("data", () => socket.write(first + answer("extra"))),
  );
  const urls = [`https://hooks.test:${(await listen(server)).port}`];
  const outcomes = await sendFromChild(
    { dnsServer: dns.address, urls, senders: 10 },
    { NODE_EXTRA_CA_CERTS: authority.caFile },
  );
  expect(outcomes.map((outcome) => outcome.response_body?.slice(0, 5))).toEqual(Array(10).fill("xxxxx"));
});
