// A receiver that the user runs: where it is, and one request to it. The destination policy does not apply,
// because the request leaves the user's own machine at their own command.

import http from "node:http";
import https from "node:https";
import type { LookupFunction } from "node:net";
import { InvalidArgumentError } from "commander";
import type { Webhook } from "../../wire/webhook.ts";

export type Reply =
  | { kind: "answered"; status: number; body: string; location: string | undefined; ms: number }
  /** `unreachable`: nothing was sent. After the other two, the receiver may have the request. */
  | { kind: "unreachable" | "dropped" | "timeout"; reason: string };

/** Enough of a response to show an error message on one line. */
const BODY_CHARACTERS = 200;
/** As long as Relay itself waits for a body once it has the status. */
const BODY_WAIT_MS = 1000;

/** From `3000`, `3000/hooks`, `localhost:3000/hooks` or a URL. */
export function parseTarget(given: string): URL {
  const withHost = given.trim().replace(/^:?(\d+)(?=$|[/?])/, "localhost:$1");
  const text = /^(?:https?:\/|\w+:\/\/)/i.test(withHost) ? withHost : `http://${withHost}`;
  const url = /^https?:\/\/[^/]/i.test(text) && URL.canParse(text) ? new URL(text) : undefined;
  if (!url || url.port === "0") {
    throw new InvalidArgumentError("Give a port (3000), host:port/path, or an http or https URL.");
  }
  if (url.username || url.password) {
    throw new InvalidArgumentError("Relay sends to no URL with a user name or password. Leave them out.");
  }
  return url;
}

/** Follows no redirect. A failure is a reply, not an exception. */
export function send(
  url: URL,
  { headers, body }: Webhook,
  timeoutMs: number,
  method = "POST",
): Promise<Reply> {
  const isTls = url.protocol === "https:";
  const signal = AbortSignal.timeout(timeoutMs);
  const local = /(?:^|\.)localhost$/.test(url.hostname) && { lookup: bothLoopbacks, autoSelectFamily: true };
  const startedAt = performance.now();

  return new Promise((resolve) => {
    let phase: "connecting" | "waiting" | "reading" = "connecting";
    // Relay goes by the status of an answer that is otherwise malformed.
    const options = { method, headers, signal, agent: false, insecureHTTPParser: true, ...local };
    const request = (isTls ? https : http).request(url, options);
    request.on("socket", (socket) => {
      socket.once(isTls ? "secureConnect" : "connect", () => {
        phase = "waiting";
      });
    });
    request.on("response", async (response) => {
      phase = "reading";
      const ms = Math.round(performance.now() - startedAt);
      const {
        statusCode: status = 0,
        headers: { location },
      } = response;
      resolve({ kind: "answered", status, body: await startOfBody(response), location, ms });
    });
    request.on("error", ({ code, message }: NodeJS.ErrnoException) => {
      if (phase === "reading") return;
      const reason = signal.aborted ? `no answer within ${timeoutMs / 1000} s` : reasonFor(code, message);
      if (phase === "connecting") resolve({ kind: "unreachable", reason });
      else resolve({ kind: signal.aborted ? "timeout" : "dropped", reason });
    });
    // Without a listener, Node ends such a request with neither a response nor an error.
    request.on("upgrade", (_response, socket) => {
      socket.destroy();
      resolve({ kind: "dropped", reason: "it switched protocols instead of answering" });
    });
    request.end(body);
  });
}

export function isAccepted(reply: Reply): boolean {
  return reply.kind === "answered" && reply.status >= 200 && reply.status < 300;
}

/** Such as `400 Bad Request in 3 ms: No signature matches`. It quotes the receiver, so escape it to print it. */
export function describeReply(reply: Reply): string {
  if (reply.kind !== "answered") return reply.reason;
  const status = `${reply.status} ${http.STATUS_CODES[reply.status] ?? ""}`.trim();
  const detail = isAccepted(reply) ? "" : (reply.location ?? reply.body.replace(/\s+/g, " ").trim());
  return `${status} in ${reply.ms} ms${detail && `: ${detail}`}`;
}

/** A development server binds one of the two, and the hosts file may list only the other. */
const bothLoopbacks: LookupFunction = (_hostname, _options, callback) =>
  callback(null, [
    { address: "127.0.0.1", family: 4 },
    { address: "::1", family: 6 },
  ]);

function startOfBody(response: http.IncomingMessage): Promise<string> {
  return new Promise((resolve) => {
    let text = "";
    const timer = setTimeout(() => response.destroy(), BODY_WAIT_MS);
    response.setEncoding("utf8").on("data", (chunk) => {
      text = (text + chunk).slice(0, BODY_CHARACTERS);
    });
    response.on("close", () => {
      clearTimeout(timer);
      resolve(text);
    });
  });
}

function reasonFor(code: string | undefined, message: string): string {
  if (code === "ECONNREFUSED") return "connection refused";
  if (code === "ECONNRESET" || code === "EPIPE") return "the connection closed without an answer";
  if (code === "EPROTO") return "the TLS handshake failed; the port may serve plain http";
  return message || String(code);
}
