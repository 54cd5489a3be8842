import { OAuth2Server } from "oauth2-mock-server";
import { describe, expect, onTestFinished, test } from "vitest";
import type { Auth, OAuthClient } from "../../src/rules/credentials.ts";
import { HOUR, MINUTE, SECOND } from "../../src/rules/duration.ts";
import { LIMITS } from "../../src/rules/limits.ts";
import { internalError } from "../../src/rules/outcome.ts";
import { withoutEcho } from "../../src/sending/echo.ts";
import { allRows } from "../access/harness.ts";
import { expectRefusal, PROFILES, times, UNUSED_URL } from "../api/helpers.ts";
import { serveHttp, startSender } from "../sending/harness.ts";
import { requestFor, TIMEOUT } from "../sending/request.ts";
import { type Step, startReceiver } from "../support/receiver.ts";
import { databases, startRelay } from "../support/relay.ts";
import { patch, sendTest, tryCreate } from "./harness.ts";

const BASIC = { type: "basic", username: "zoë", password: "hidden:pass word" };
const CLIENT = { type: "oauth2", client_id: "relay", client_secret: "hidden+secret" } as const;

async function startOAuthServer() {
  const server = new OAuth2Server();
  await server.issuer.keys.generate("ES256");
  await server.start(0, "127.0.0.1");
  onTestFinished(() => server.stop());
  const asked: { form: object; authorization: string | undefined }[] = [];
  server.service.on("beforeResponse", (_, { body, headers }) => {
    asked.push({ form: { ...body }, authorization: headers.authorization });
  });
  return { token_url: `http://127.0.0.1:${server.address().port}/token`, asked };
}

const token = (access_token: string, more = {}) => ({
  status: 200,
  body: JSON.stringify({ access_token, ...more }),
});

/** A sender with one endpoint, whose token URL follows the script. */
async function withTokenUrl(...script: Step[]) {
  const [started, tokens, receiver] = [
    await startSender(),
    await startReceiver(...script),
    await startReceiver(),
  ];
  const send = (changes: Partial<OAuthClient> = {}) =>
    started.sender.send({
      ...requestFor(receiver.url),
      auth: { ...CLIENT, token_url: tokens.url, ...changes },
    });
  const bearers = () => receiver.requests.map(({ headers }) => headers.authorization?.replace("Bearer ", ""));
  return { ...started, tokens, receiver, send, bearers };
}

describe.each(databases)("on %s", (database) => {
  test("basic credentials are sent, shown only by type, stored encrypted, and stay at their origin", async () => {
    const relay = await startRelay({ database });
    const [first, second] = [await startReceiver(), await startReceiver()];
    const endpoint = await relay.createEndpoint({
      url: first.url,
      auth: { ...BASIC, password: `${BASIC.password}\r\n` },
    });
    expect(endpoint.auth).toEqual({ type: "basic" });
    await relay.publish();
    const sent = (await first.received())[0].headers.authorization ?? "";
    expect(Buffer.from(sent.replace("Basic ", ""), "base64").toString()).toBe("zoë:hidden:pass word");

    expect((await patch(relay, endpoint, { url: `${first.url}/moved` })).body.auth).toEqual({
      type: "basic",
    });
    expectRefusal(
      await patch(relay, endpoint, { url: second.url }),
      "invalid_request",
      "auth",
      "another origin",
    );
    await patch(relay, endpoint, { auth: { ...BASIC, password: "hidden too" } });
    const [{ changes }] = (
      await relay.request<{ data: [{ changes: object }] }>("GET", "/public/v1/audit_log")
    ).body.data;
    expect(changes).toEqual({ auth_type: { from: "basic", to: "basic" } });
    expect(
      [await allRows(relay), relay.logs]
        .flat()
        .map((row) => JSON.stringify(row))
        .join(),
    ).not.toMatch(/hidden|zoë/);

    expect((await patch(relay, endpoint, { url: second.url, auth: null })).body.auth).toBeNull();
    await relay.publish();
    expect((await second.received())[0].headers).not.toHaveProperty("authorization");
  });

  test("one token from a real server serves all attempts, until shortly before it expires", async () => {
    const [relay, receiver] = [await startRelay({ database }), await startReceiver()];
    const { token_url, asked } = await startOAuthServer();
    const auth = { ...CLIENT, token_url, scope: "hooks:write all", audience: "https://api.test/" };
    const endpoint = await relay.createEndpoint({ url: receiver.url, auth });
    await Promise.all(times(30, () => relay.publish()));
    const bearers = new Set((await receiver.received(30)).map(({ headers }) => headers.authorization));
    const [, claims = ""] = [...bearers].join().split(".");
    expect([bearers.size, JSON.parse(Buffer.from(claims, "base64url").toString()).scope]).toEqual([
      1,
      auth.scope,
    ]);
    expect(asked).toEqual([
      {
        form: { grant_type: "client_credentials", scope: auth.scope, audience: auth.audience },
        authorization: `Basic ${btoa("relay:hidden%2Bsecret")}`,
      },
    ]);

    relay.clock.advance(HOUR - MINUTE);
    await sendTest(relay, endpoint);
    expect(asked).toHaveLength(1);
    relay.clock.advance(40 * SECOND);
    await sendTest(relay, endpoint);
    expect(asked).toHaveLength(2);
  });

  test("no token is a failed attempt that says so, and the token URL's status is not the receiver's", async () => {
    const [relay, receiver, tokens] = [
      await startRelay({ database }),
      await startReceiver(),
      await startReceiver(410),
    ];
    const { id } = await relay.createEndpoint({
      url: receiver.url,
      auth: { ...CLIENT, token_url: tokens.url },
    });
    await relay.publish();
    expect(await relay.waitForDelivery({ attempts: 1 })).toMatchObject({
      status: "pending",
      response_status_code: null,
      error: "token_refused",
      error_detail: "Relay could not get an OAuth token from the token URL. It answered 410.",
    });
    expect(await relay.endpoint(id)).toMatchObject({ status: "enabled", failing_since: expect.any(String) });
    expect(receiver.requests).toEqual([]);
  });
});

test("a 401 drops the token that it answered and no later one, and other settings get their own", async () => {
  const { receiver, send, bearers } = await withTokenUrl(token("a"), token("b"), token("c"));
  receiver.answer("hang", 401, 200);
  const late = send();
  await receiver.received();
  await send();
  await send();
  receiver.release(401);
  await late;
  await send();
  await send({ scope: "more" });
  expect(bearers()).toEqual(["a", "a", "b", "b", "c"]);
});

test("a server that takes the secret only in the form gets it there", async () => {
  const long = "t".repeat(12_000);
  const { send, bearers } = await withTokenUrl(({ text, headers }) =>
    !headers.authorization && new URLSearchParams(text).get("client_secret") === CLIENT.client_secret
      ? token(long, { token_type: "Bearer", expires_in: "3599" })
      : 401,
  );
  await send();
  expect(bearers()).toEqual([long]);
});

test.each<[Step, string, string]>([
  [
    { status: 400, body: '{"error":"invalid_scope","error_description":"hidden"}' },
    "token_refused",
    "Check scope",
  ],
  [{ status: 401, body: '{"error":"hidden"}' }, "token_refused", "answered 401."],
  [{ status: 200, body: "<html>hidden" }, "token_refused", "not JSON"],
  [{ status: 200, body: "null" }, "token_refused", "not JSON"],
  [token("hidden\r\nX-Other: 1"), "token_refused", "fits in a header"],
  [token("hidden", { token_type: "DPoP" }), "token_refused", "not a bearer"],
  [{ status: 302, headers: { location: "/hidden" } }, "token_refused", "302"],
  ["reset", "connection_reset", "closed the connection"],
])("the answer %j fails the attempt, and is not quoted or remembered", async (answer, error, words) => {
  const { tokens, send } = await withTokenUrl(answer);
  const outcome = await send();
  expect(outcome).toMatchObject({ error, error_detail: expect.stringMatching(`OAuth token.*${words}`) });
  expect(JSON.stringify(outcome)).not.toContain("hidden");
  tokens.answer(token("a"));
  expect(await send()).toMatchObject({ response_status_code: 200 });
});

test("the token URL obeys the destination policy and the attempt's timeout, and a wait for it can be withdrawn", async () => {
  const { sender, tokens, receiver, send, clock } = await withTokenUrl("hang");
  expect(await send({ token_url: "http://127.0.0.1:25/" })).toMatchObject({ error: "blocked_port" });

  const withdrawn = send();
  await tokens.received();
  sender.withdraw();
  expect(await withdrawn).toBeUndefined();
  const waiting = send();
  clock.advance(TIMEOUT);
  expect(await waiting).toMatchObject({
    error: "timeout",
    error_detail: expect.stringContaining("OAuth token"),
  });

  const slow = send();
  await tokens.received(2);
  clock.advance(TIMEOUT - SECOND);
  receiver.answer("hang");
  tokens.release(token("a"));
  await receiver.received();
  clock.advance(SECOND);
  expect(await slow).toMatchObject({ error: "timeout", error_detail: "No response came within 15 s." });
});

test("what cannot work is refused on save, without quoting a value", async () => {
  const relay = await startRelay();
  const format = { signed: "{body}", encoding: "hex", headers: { Authorization: "{signature}" } };
  await relay.request("PUT", `${PROFILES}/own`, { body: { extends: "relay", format } });
  const cases: [object, string, string, string?][] = [
    [{ url: "http://zoe:hidden@127.0.0.1:9000" }, "url", "auth", "credentials_in_url"],
    [{ auth: { type: "bearer", token: "hidden" } }, "auth.type", "one of: basic, oauth2"],
    [{ auth: "hidden" }, "auth", "an object"],
    [{ auth: { ...BASIC, username: "hidden:" } }, "auth.username", "colon"],
    [{ auth: { ...BASIC, password: "hidden\nmore" } }, "auth.password", "line break"],
    [{ auth: CLIENT }, "auth.token_url", "is required"],
    [{ auth: { ...CLIENT, token_url: "http://127.0.0.1:25" } }, "auth.token_url", "Port 25", "blocked_port"],
    [
      { auth: { ...CLIENT, token_url: "http://a:hidden@127.0.0.1" } },
      "auth.token_url",
      "client's id",
      "credentials_in_url",
    ],
    [{ auth: BASIC, headers: { authorization: "hidden" } }, "auth", "only one"],
    [{ auth: BASIC, profile: "own" }, "auth", "profile's format"],
  ];
  for (const [fields, param, words, code = "invalid_request"] of cases) {
    const answer = await tryCreate(relay, { url: UNUSED_URL, ...fields });
    expectRefusal(answer, code, param, words);
    expect(answer.text).not.toContain("hidden");
  }
});

test("an answer that quotes the request's credentials is kept without them", async () => {
  const { sender } = await startSender();
  const tokens = await startReceiver(token("Zq".repeat(LIMITS.responseBytes)));
  const { url, requests } = await serveHttp((response) => {
    const { authorization, "x-key": key, "content-type": type } = requests.at(-1)?.message.headers ?? {};
    response.end(JSON.stringify({ problem: "unexpected", type, key, authorization }).replaceAll("/", "\\/"));
  });
  const headers = { "X-Key": "first_half/second_half", "Content-Type": "application/json" };
  const bodyWith = async (auth: Auth) =>
    (await sender.send({ ...requestFor(url), headers, auth }))?.response_body;
  const start = String.raw`{"problem":"unexpected","type":"application\/json","key":"[hidden]\/[hidden]","authorization":`;
  expect(await bodyWith({ type: "basic", username: "relay", password: "secret" })).toBe(
    `${start}"Basic [hidden]"}`,
  );
  expect(await bodyWith({ ...CLIENT, token_url: tokens.url })).toBe(`${start}"Bearer [hidden]`);
});

test.each([
  ["Bearer%20sk_live_abcdefgh", "Bearer%[hidden]"],
  [String.raw`\nsk_live_abcdefgh\u002Bsecond_half`, String.raw`\[hidden]\[hidden]`],
  ["unexpected sk_live_abc…", "unexpected [hidden]…"],
])("so is one that quotes them as %s, also in a redirect", (quoted, kept) => {
  const outcome = { ...internalError(""), response_body: quoted, location: quoted };
  const headers = { Authorization: "Bearer sk_live_abcdefgh+second_half" };
  expect(withoutEcho(outcome, { headers }, undefined)).toMatchObject({ response_body: kept, location: kept });
});
