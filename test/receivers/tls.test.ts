import { createPrivateKey, generateKeyPairSync, X509Certificate } from "node:crypto";
import { expect, test } from "vitest";
import { checkPems } from "../../src/rules/tls.ts";
import { allRows } from "../access/harness.ts";
import { expectRefusal, UNUSED_URL } from "../api/helpers.ts";
import type { KeyPair } from "../support/certificates.ts";
import { databases, startRelay } from "../support/relay.ts";
import { authority, patch, sendTest, serveHttps, tryCreate } from "./harness.ts";

const [own, other] = [authority(), authority()];
const { ca } = own;
const [server, client] = [own.issue("localhost"), own.issue("client")];

test.each(databases)(
  "a private authority and a client certificate let an endpoint in, on %s",
  async (database) => {
    const [relay, receiver] = [await startRelay({ database }), await serveHttps(server, ca)];
    const endpoint = await relay.createEndpoint({ url: receiver.url });
    const detailWith = async (tls: object | null) => {
      expect((await patch(relay, endpoint, { tls })).status).toBe(200);
      return (await sendTest(relay, endpoint)).error_detail;
    };
    expect(await detailWith(null)).toContain("tls.ca");
    expect(await detailWith({ ca: other.ca, ...client })).toContain("not from a trusted authority");
    expect(await detailWith({ ca })).toContain("tls.cert");
    expect(await detailWith({ ca, ...other.issue("stranger") })).toContain("refused the client certificate");
    expect(await detailWith({ ca, ...client })).toBeNull();
    await relay.waitForDelivery({ event_id: (await relay.publish()).id, status: "succeeded" });
    expect(receiver.clients).toEqual(["CN=client", "CN=client"]);

    const expires_at = new Date(new X509Certificate(client.cert).validTo).toISOString();
    expect((await relay.endpoint(endpoint.id)).tls).toEqual({
      ca: [{ subject: "CN=relay-test-ca", expires_at: expect.any(String) }],
      cert: { subject: "CN=client", expires_at },
    });
    expect((await allRows(relay)).join()).not.toContain("BEGIN");
    const moved = await patch(relay, endpoint, { url: "https://localhost:9000" });
    expectRefusal(moved, "invalid_request", "tls", "another origin");
  },
);

test("a connection made with them is kept, and serves no other endpoint and no later certificate", async () => {
  const [relay, receiver] = [await startRelay(), await serveHttps(server)];
  const create = (tls?: object) => relay.createEndpoint({ url: receiver.url, tls });
  const [first, twin, trusting, plain] = [
    await create({ ca, ...client }),
    await create({ ca, ...client }),
    await create({ ca }),
    await create(),
  ];
  for (const endpoint of [first, first, twin, trusting]) await sendTest(relay, endpoint);
  expect(receiver.sockets).toHaveLength(3);
  expect((await sendTest(relay, plain)).error).toBe("tls_error");

  await patch(relay, first, { tls: { ca, ...own.issue("renewed") } });
  await sendTest(relay, first);
  expect(receiver.clients).toEqual(["CN=client", "CN=client", "CN=client", undefined, "CN=renewed"]);
});

test("any certificate of the server's chain can be the authority, and the name is still verified", async () => {
  const relay = await startRelay();
  const errorWith = async (served: KeyPair) => {
    const { url } = await serveHttps(served);
    return (await sendTest(relay, await relay.createEndpoint({ url, tls: { ca: served.cert } }))).error;
  };
  expect(await errorWith(own.selfSigned("localhost"))).toBeNull();
  expect(await errorWith(server)).toBeNull();
  expect(await errorWith(own.selfSigned("other.test"))).toBe("tls_error");
});

test("a token URL is trusted by the authority, and shown the certificate only at the endpoint's origin", async () => {
  const relay = await startRelay();
  const answer = '{"access_token":"abc"}';
  const [receiver, elsewhere] = [
    await serveHttps(server, ca, answer),
    await serveHttps(server, undefined, answer),
  ];
  for (const { url: token_url } of [receiver, elsewhere]) {
    const auth = { type: "oauth2", token_url, client_id: "id", client_secret: "secret" };
    const endpoint = await relay.createEndpoint({ url: receiver.url, auth, tls: { ca, ...client } });
    expect((await sendTest(relay, endpoint)).response_status_code).toBe(200);
  }
  expect([receiver.clients.length, elsewhere.clients]).toEqual([3, [undefined]]);

  const auth = { type: "oauth2", token_url: receiver.url, client_id: "id", client_secret: "secret" };
  const endpoint = await relay.createEndpoint({ url: elsewhere.url, auth, tls: { ca, ...client } });
  expect((await sendTest(relay, endpoint)).error_detail).toContain("only at the origin");
});

test("PEM as people save and paste it gives the same as a clean one", () => {
  const now = Date.now();
  const clean = checkPems({ ca, cert: client.cert + ca, key: client.key }, now);
  const traditional = createPrivateKey(client.key).export({ type: "sec1", format: "pem" }).toString();
  for (const spoil of [
    (pem: string) => `\uFEFF${pem.replaceAll("\n", "\r\n")}`,
    (pem: string) => pem.replaceAll("\n", " "),
    (pem: string) => pem.replaceAll("\n", "\\n"),
    (pem: string) => `Bag Attributes\n    localKeyID: 01\n${pem.replace(/^/gm, "    ")}`,
  ]) {
    const both = spoil(ca + traditional + client.cert);
    expect(checkPems({ ca: spoil(ca), cert: both, key: both }, now)).toEqual(clean);
  }
});

test("what cannot work is refused on save", async () => {
  const relay = await startRelay();
  const encrypted = createPrivateKey(client.key).export({
    type: "pkcs8",
    format: "pem",
    cipher: "aes-256-cbc",
    passphrase: "x",
  });
  const weak = generateKeyPairSync("rsa", { modulusLength: 1024 }).privateKey.export({
    type: "pkcs8",
    format: "pem",
  });
  const cases: [object, string, string][] = [
    [{}, "tls", "needs ca"],
    [{ ...client, key: server.key }, "tls.key", "does not match"],
    [own.issue("old", { year: 2020 }), "tls.cert", "expired at 2020-01-02"],
    [own.issue("early", { year: 2099 }), "tls.cert", "not valid before"],
    [{ ca: own.issue("old", { year: 2020 }).cert }, "tls.ca", "expired"],
    [{ cert: client.cert }, "tls.key", "is required"],
    [{ key: client.key }, "tls.cert", "is required"],
    [{ cert: client.key, key: client.cert }, "tls.key", "one key in PEM"],
    [{ ...client, key: encrypted }, "tls.key", "passphrase"],
    [{ ...client, key: weak }, "tls.key", "1024 bits"],
    [{ ca: "/etc/ssl/ca.pem" }, "tls.ca", "must be in PEM"],
    [{ ca: ca + ca.slice(0, -40) }, "tls.ca", "whole"],
    [{ ca: ca.replace(/\n.{64}/, "") }, "tls.ca", "damaged"],
    [{ ca: ca.repeat(11) }, "tls.ca", "at most 10"],
    [{ ca, rejectUnauthorized: false }, "tls.rejectUnauthorized", "not known"],
  ];
  for (const [tls, param, words] of cases) {
    const answer = await tryCreate(relay, { url: "https://localhost:9000", tls });
    expectRefusal(answer, "invalid_request", param, words);
    expect(answer.text).not.toContain(client.key.split("\n")[1]);
  }
  expectRefusal(
    await tryCreate(relay, { url: UNUSED_URL, tls: { ca } }),
    "invalid_request",
    "tls",
    "https://",
  );
});
