// Tokens, and handshakes with an endpoint's own certificates, are rationed by real time, which these tests hold still.

import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { times } from "../api/helpers.ts";
import { serveHttp, startSender } from "../sending/harness.ts";
import { requestFor, TIMEOUT } from "../sending/request.ts";
import { authority, serveHttps } from "./harness.ts";

const own = authority();
const TOKEN = '{"access_token":"abc"}';

/** One server is the receiver and the token URL of every endpoint. */
async function start({ oauth = false, tls = false }) {
  const { sender, clock, dns } = await startSender();
  dns.answer("hooks.test", ["127.0.0.1"], { ttl: 60 });
  const url = tls
    ? `https://hooks.test:${(await serveHttps(own.issue("hooks.test"), undefined, TOKEN)).port}/`
    : (await serveHttp((response) => response.end(TOKEN))).url;
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const send = (account: string, endpointId: string) =>
    sender.send({
      ...requestFor(url, "{}", account),
      endpointId,
      tls: tls ? { id: endpointId, ca: own.ca } : undefined,
      auth: oauth ? { type: "oauth2", token_url: url, client_id: "id", client_secret: "secret" } : undefined,
    });
  return { clock, send };
}

test.each([{ oauth: true }, { tls: true }])(
  "with %o, an account does not wait behind another's backlog",
  async (uses) => {
    const { send } = await start(uses);
    const ended: string[] = [];
    const [first, second] = times(20, (n) => send("many", `ep_${n}`).then(() => ended.push("many")));
    const other = send("one", "ep_other").then(() => ended.push("one"));
    await first;
    vi.advanceTimersToNextTimer();
    await second;
    vi.advanceTimersToNextTimer();
    await other;
    expect(ended).toEqual(["many", "many", "one"]);
  },
);

test("a token's wait for its turn at a handshake does not count toward the timeout", async () => {
  const { send, clock } = await start({ oauth: true, tls: true });
  await send("acme", "ep_1");
  const queued = times(2, () => send("acme", "ep_2"));
  // The turn at a token comes first.
  vi.advanceTimersToNextTimer();
  clock.advance(TIMEOUT);
  await nextTurn();
  vi.runAllTimers();
  expect(await Promise.all(queued)).toMatchObject(
    times(2, () => ({ response_status_code: 200, waited_ms: TIMEOUT })),
  );
});
