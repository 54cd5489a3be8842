import { once } from "node:events";
import type { Socket } from "node:net";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { socketFailure } from "../../src/sending/failures.ts";
import { responseText } from "../../src/sending/response-text.ts";
import { loadSample } from "../formats/load.ts";
import { databases } from "../support/storage.ts";
import { sendFromChild, serveHttp, serveRaw, startSender } from "./harness.ts";
import { TIMEOUT } from "./request.ts";

const OK = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";
const HUGE = 16 << 20;

describe("the request", () => {
  test("is one POST whose Content-Length counts bytes", async () => {
    const { send } = await startSender();
    const { url, port, requests } = await serveHttp();
    const body = '{"family":"👨‍👩‍👧"}';
    const outcome = await send(url, body, { "X-Team": "billing" });

    expect(outcome).toMatchObject({ response_status_code: 200, response_body: "ok", error: null });
    expect(requests).toMatchObject([{ body, message: { method: "POST" } }]);
    expect(requests[0]?.message.headers).toEqual({
      host: `127.0.0.1:${port}`,
      connection: "keep-alive",
      "user-agent": "Relay",
      "content-length": "31",
      "content-type": "application/json",
      "accept-encoding": "identity",
      "x-team": "billing",
      "relay-event-id": "evt_1",
      "relay-delivery-id": "dlv_1",
      "relay-signature": expect.stringMatching(/^t=0,v1=/),
    });
  });

  test("reuses its connection, and sets one timer", async () => {
    const { send, clock } = await startSender();
    const { url, sockets } = await serveHttp((response) => response.end("x".repeat(3000)));
    await send(url);
    expect((await send(url)).timings).toMatchObject({ connect_ms: 0, tls_ms: 0 });
    expect(sockets).toHaveLength(1);
    // The one between them is the pool's, for all of its idle connections.
    expect(clock.waits).toEqual([TIMEOUT, 5000, TIMEOUT]);
  });
});

describe("the status", () => {
  test.each([204, 299, 400, 410, 500])("%i is recorded without an error", async (status) => {
    const { send } = await startSender();
    const { url } = await serveHttp((response) => response.writeHead(status).end());
    expect(await send(url)).toMatchObject({ response_status_code: status, response_body: "", error: null });
  });

  test.each(["100 Continue", "103 Early Hints"])("%s is not the final one", async (interim) => {
    const { send } = await startSender();
    const { url } = await serveRaw((socket) => socket.write(`HTTP/1.1 ${interim}\r\n\r\n${OK}`));
    expect(await send(url)).toMatchObject({ response_status_code: 200, error: null });
  });

  test.each(["Connection: Upgrade\r\nUpgrade: websocket\r\n", ""])(
    "101 is a plain failure %#",
    async (headers) => {
      const { send } = await startSender();
      const { url, sockets } = await serveRaw((socket) =>
        socket.write(`HTTP/1.1 101 Switching\r\n${headers}\r\n`),
      );
      expect(await send(url)).toMatchObject({ response_status_code: 101, error: null });
      await vi.waitFor(() => expect(sockets[0]?.destroyed).toBe(true));
    },
  );

  test("a redirect is not followed", async () => {
    const { send } = await startSender();
    const elsewhere = await serveHttp();
    const { url } = await serveHttp((response) => response.writeHead(307, { Location: elsewhere.url }).end());
    expect(await send(url)).toMatchObject({ response_status_code: 307, error: "redirect_not_followed" });
    expect(elsewhere.sockets).toEqual([]);
  });

  test("comes with Retry-After as it was sent, among 30 KB of other headers", async () => {
    const { send } = await startSender();
    const headers = { "Retry-After": "120", "Set-Cookie": "x".repeat(30_000) };
    const { url } = await serveHttp((response) => response.writeHead(429, headers).end());
    expect(await send(url)).toMatchObject({ response_status_code: 429, retry_after: "120" });
  });

  // The body is far more than the kernel takes, so the write really stalls.
  test.each(["keep-alive", "close"])(
    "counts from a receiver that stops reading, which loses its socket a second later (%s)",
    async (connection) => {
      const { send, clock } = await startSender();
      const answer = OK.replace("\r\n", `\r\nConnection: ${connection}\r\n`);
      const { url, sockets } = await serveRaw((socket) => socket.pause().write(answer));
      const outcome = send(url, "x".repeat(HUGE));
      await vi.waitFor(() => expect(clock.waits).toContain(1000));
      clock.advance(1000);
      expect(await outcome).toMatchObject({ response_status_code: 200, response_body: "ok", error: null });

      const [socket] = sockets as [Socket];
      await once(socket.resume(), "close");
      expect(socket.bytesRead).toBeLessThan(HUGE);
    },
  );

  test("may come early from a receiver that reads on, which gets the whole request", async () => {
    const { send } = await startSender();
    const { url, sockets } = await serveRaw((socket) => socket.write(OK));
    expect(await send(url, "x".repeat(HUGE))).toMatchObject({ response_status_code: 200, error: null });
    await vi.waitFor(() => expect(sockets[0]?.bytesRead).toBeGreaterThan(HUGE));
    expect(sockets[0]?.readableEnded).toBe(false);
  });
});

describe("the body", () => {
  const head = "HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\n";

  test.each([
    ["binary", Buffer.from([0x1f, 0x8b, 0x00, 0xff]), "\x1f\uFFFD\uFFFD\uFFFD", false],
    ["exactly the limit", Buffer.alloc(2048, "a"), "a".repeat(2048), false],
    ["10 MB", Buffer.alloc(10_000_000, "a"), "a".repeat(2048), true],
    ["a character across the limit", Buffer.from(`${"a".repeat(2045)}😀`), "a".repeat(2045), true],
  ])(
    "of %s is stored as text of at most 2,048 bytes",
    async (_, bytes, response_body, response_truncated) => {
      const { send } = await startSender();
      const { url, requests } = await serveHttp((response) => response.end(bytes));
      expect(await send(url)).toMatchObject({
        response_status_code: 200,
        response_body,
        response_truncated,
        error: null,
      });
      expect(requests).toHaveLength(1);
    },
  );

  test.each(databases)("that 0.1.0 logged counts as cut if it fills the log, on %s", async (database) => {
    const { storage, before, start } = await loadSample("1", database);
    const relay = await start();
    const id = before.deliveries?.find(({ status }) => status === "succeeded")?.id;
    for (const [length, response_truncated] of [
      [2044, false],
      [2048, true],
    ] as const) {
      await storage.query(
        `update attempts set response_body = '${"a".repeat(length)}' where delivery_id = '${id}'`,
      );
      expect((await relay.request("GET", `/public/v1/deliveries/${id}`)).body).toMatchObject({
        response_truncated,
      });
    }
  });

  test("of any bytes is well-formed, without NUL, and within the limit", () => {
    const chunks = fc.array(fc.uint8Array({ maxLength: 1500, size: "max" }), { maxLength: 3 });
    fc.assert(
      fc.property(chunks, (arrays) => {
        const { text } = responseText(Buffer.concat(arrays));
        return (
          Buffer.from(text).toString() === text && !text.includes("\0") && Buffer.byteLength(text) <= 2048
        );
      }),
      { seed: 1 },
    );
  });

  test.each([1000, TIMEOUT, 10 * TIMEOUT])(
    "that never ends leaves the status standing at %i ms",
    async (ms) => {
      const { send, clock } = await startSender();
      const { url, sockets } = await serveRaw((socket) => socket.write(`${head}start`));
      const outcome = send(url);
      await vi.waitFor(() => expect(clock.waits).toContain(1000));
      clock.advance(ms);
      expect(await outcome).toMatchObject({ response_status_code: 200, response_body: "start", error: null });
      await vi.waitFor(() => expect(sockets[0]?.destroyed).toBe(true));
    },
  );

  test("that is still coming at the deadline is no timeout", async () => {
    const { send, clock } = await startSender();
    const { url } = await serveRaw((socket) => {
      clock.advance(TIMEOUT - 1);
      socket.write(head);
    });
    const outcome = send(url);
    await vi.waitFor(() => expect(clock.waits).toContain(1000));
    clock.advance(1);
    expect(await outcome).toMatchObject({ response_status_code: 200, error: null });
  });

  test.each([
    ["cut off", `${head}half`],
    ["badly chunked", "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\nnonsense\r\n"],
  ])("that is %s leaves the status standing", async (_, answer) => {
    const { send } = await startSender();
    const { url, sockets } = await serveRaw((socket) => socket.end(answer));
    expect(await send(url)).toMatchObject({ response_status_code: 200, response_body: "half", error: null });
    expect(sockets).toHaveLength(1);
  });
});

describe("no response", () => {
  const failed = (error: string, detail: RegExp) => ({
    response_status_code: null,
    response_body: null,
    error,
    error_detail: expect.stringMatching(detail),
  });

  test("dripped headers time out at the deadline, not before", async () => {
    const { send, clock } = await startSender();
    const { url, server } = await serveRaw(() => {});
    const settled = vi.fn();
    const outcome = send(url).finally(settled);
    const [socket] = await once(server, "connection");
    for (const byte of "HTTP/1.1 200 OK") {
      await new Promise((resolve) => socket.write(byte, () => setImmediate(resolve)));
      expect(settled).not.toHaveBeenCalled();
      clock.advance(1000);
    }
    expect(await outcome).toMatchObject(failed("timeout", /No response came within 15 s/));
  });

  test("a TLS hello that is never answered times out", async () => {
    const { send, clock } = await startSender();
    const { port } = await serveRaw(() => clock.advance(TIMEOUT));
    expect(await send(`https://127.0.0.1:${port}`)).toMatchObject(failed("timeout", /TLS handshake/));
  });

  test("a closed port is connection_refused", async () => {
    const { send } = await startSender();
    const { url, server } = await serveHttp();
    await once(server.close(), "close");
    expect(await send(url)).toMatchObject(failed("connection_refused", /refused/));
  });

  test.each(["end", "resetAndDestroy"] as const)(
    "%s without an answer is connection_reset",
    async (close) => {
      const { send } = await startSender();
      const { url, sockets } = await serveRaw((socket) => socket[close]());
      expect(await send(url)).toMatchObject(failed("connection_reset", /closed/));
      expect(sockets).toHaveLength(1);
    },
  );

  test("an answer that is not HTTP is network_error", async () => {
    const { send } = await startSender();
    const { url } = await serveRaw((socket) => socket.write("SSH-2.0-OpenSSH\r\n"));
    expect(await send(url)).toMatchObject(failed("network_error", /not valid HTTP/));
  });

  test.each([
    ["EHOSTUNREACH", "127.0.0.9", "host_unreachable"],
    ["ENETUNREACH", "127.0.0.9", "host_unreachable"],
    ["EADDRNOTAVAIL", "::1", "host_unreachable"],
    ["EADDRNOTAVAIL", "127.0.0.9", "internal_error"],
    ["ENOBUFS", "127.0.0.9", "internal_error"],
    ["ENOMEM", "127.0.0.9", "internal_error"],
    ["ETIMEDOUT", "127.0.0.9", "timeout"],
    ["EACCES", "127.0.0.9", "network_error"],
  ])("%s from %s is %s, and does not reveal the address", (code, address, error) => {
    const cause = Object.assign(new Error(`connect ${code} ${address}`), { code });
    expect(socketFailure(cause, "connect", { address, hasCipher: false })).toEqual({
      error,
      detail: expect.not.stringContaining(address),
    });
  });
});

describe("a pooled connection that closes as it is reused", () => {
  test("is replaced by a new one within the attempt, however many are stale", async () => {
    const { send } = await startSender();
    const { url, sockets } = await serveRaw(async (socket) => {
      await vi.waitFor(() => expect(sockets.length).toBeGreaterThanOrEqual(3));
      socket.once("data", () => socket.destroy()).write(OK);
    });
    await Promise.all([send(url), send(url), send(url)]);
    expect(await send(url)).toMatchObject({ response_status_code: 200, error: null });
    expect(
      sockets
        .map((socket) => socket.destroyed)
        .slice(0, 3)
        .filter(Boolean),
    ).toHaveLength(1);
    expect(sockets).toHaveLength(4);
  });

  test("is not replaced once the receiver has begun to answer", async () => {
    const { send } = await startSender();
    const { url, sockets } = await serveRaw((socket) =>
      socket.once("data", () => socket.end("HTTP/1.1 2")).write(OK),
    );
    await send(url);
    expect(await send(url)).toMatchObject({ error: "connection_reset" });
    expect(sockets).toHaveLength(1);
  });
});

test("an answer that lies unread when a stalled process reaches the deadline still counts", async () => {
  const { send, clock } = await startSender();
  const { url } = await serveRaw((socket) => {
    // From a timer, as the real deadline is, so that the socket is read next.
    setTimeout(() => {
      socket.write("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n");
      clock.advance(TIMEOUT);
    });
  });
  expect(await send(url)).toMatchObject({ response_status_code: 200, error: null });
});

describe("our own fault is internal_error", () => {
  test("a process that was frozen past the deadline", async () => {
    const { send, clock } = await startSender();
    const { url } = await serveRaw(() => clock.advance(TIMEOUT + 2001));
    expect(await send(url)).toMatchObject({ error: "internal_error" });
  });

  test("a process that was frozen while it connected, which then sends nothing", async () => {
    const { send, clock } = await startSender();
    const { url, sockets } = await serveHttp();
    const outcome = send(url);
    // Time has passed, and the deadline's timer has not run yet.
    vi.spyOn(clock, "elapsed").mockReturnValue(TIMEOUT + 2001);
    await vi.waitFor(() => expect(sockets).toHaveLength(1));
    clock.advance(TIMEOUT);
    expect(await outcome).toMatchObject({ error: "internal_error" });
    await vi.waitFor(() => expect(sockets[0]?.destroyed).toBe(true));
    expect(sockets[0]?.bytesRead).toBe(0);
  });

  test("closing the sender during an attempt", async () => {
    const { send, sender } = await startSender();
    const { url } = await serveRaw(() => sender.close());
    expect(await send(url)).toMatchObject({ error: "internal_error" });
  });

  test("a header that cannot be sent", async () => {
    const { send } = await startSender();
    const { url, requests } = await serveHttp();
    expect(await send(url, "{}", { "X-Note": "two\r\nlines" })).toMatchObject({ error: "internal_error" });
    expect(requests).toEqual([]);
  });

  test("no descriptor left, to connect or to look up", { timeout: 30_000 }, async () => {
    const { dns } = await startSender();
    const { url, port } = await serveHttp();
    dns.answer("hooks.test", ["127.0.0.1"]);
    const urls = [url, `http://hooks.test:${port}`];
    const ours = { error: "internal_error", error_detail: expect.stringContaining("EMFILE") };
    expect(await sendFromChild({ dnsServer: dns.address, urls, exhaustDescriptors: true })).toMatchObject([
      ours,
      ours,
    ]);
  });
});
