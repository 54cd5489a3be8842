// A receiver that the user runs: where it is, and one request to it. The destination policy does not apply,
// because the request leaves the user's own machine at their own command.

import http from "node:http";
import https from "node:https";
import type { LookupFunction } from "node:net";
import { InvalidArgumentError } from "commander";
import { socketFailure } from "../../sending/failures.ts";
import { ResponseReader } from "../../sending/response.ts";
import type { Webhook } from "../../wire/webhook.ts";

export type Reply =
  | { kind: "answered"; status: number; body: string; location: string | undefined; ms: number }
  /** `unreachable`: nothing was sent. After the other two, the receiver may have the request. */
  | { kind: "unreachable" | "dropped" | "timeout"; reason: string; isTlsFault: boolean };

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
export function send(url: URL, webhook: Webhook, timeoutMs: number, method = "POST"): Promise<Reply> {
  const isTls = url.protocol === "https:";
  const signal = AbortSignal.timeout(timeoutMs);
  const local = /(?:^|\.)localhost$/.test(url.hostname) && { lookup: bothLoopbacks, autoSelectFamily: true };
  const startedAt = performance.now();

  return new Promise((resolve) => {
    // Relay's own reader decides what the answer is, since Node's parser refuses some that Relay takes.
    const response = new ResponseReader();
    const connection = { address: "", hasCipher: false };
    let phase: "connect" | "tls" | "wait" = "connect";
    let failure: NodeJS.ErrnoException = { name: "Error", message: "the answer is not HTTP" };
    let ms: number | undefined;
    const headers = { "accept-encoding": "identity", ...webhook.headers };
    const options = { method, headers, signal, agent: false, insecureHTTPParser: true, ...local };
    const request = (isTls ? https : http).request(url, options, (message) => message.resume());
    request.on("socket", (socket) => {
      socket.once("connect", () => (phase = isTls ? "tls" : "wait"));
      socket.once("keylog", () => (connection.hasCipher = true));
      socket.once("secureConnect", () => (phase = "wait"));
      socket.prependListener("data", (bytes: Buffer) => {
        response.read(bytes.toString("latin1"));
        if (response.status === undefined || ms !== undefined) return;
        ms = Math.round(performance.now() - startedAt);
        setTimeout(() => request.destroy(), BODY_WAIT_MS).unref();
      });
    });
    request.on("error", (error) => (failure = error));
    request.on("close", () => {
      const { status, headers: heard } = response;
      const { text } = response.body;
      if (status !== undefined) {
        const location = heard.get("location");
        return resolve({
          kind: "answered",
          status,
          body: text.slice(0, BODY_CHARACTERS),
          location,
          ms: ms ?? 0,
        });
      }
      if (signal.aborted) {
        const reason = `no answer within ${timeoutMs / 1000} s`;
        return resolve({ kind: phase === "wait" ? "timeout" : "unreachable", reason, isTlsFault: false });
      }
      const { error, detail } = socketFailure(failure, phase, connection);
      const isTlsFault = error === "tls_error";
      const reason = isTlsFault ? detail : reasonFor(failure);
      resolve({ kind: phase === "wait" ? "dropped" : "unreachable", reason, isTlsFault });
    });
    request.end(webhook.body);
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

function reasonFor({ code, message }: NodeJS.ErrnoException): string {
  if (code === "ECONNREFUSED") return "connection refused";
  if (code === "ECONNRESET" || code === "EPIPE") return "the connection closed without an answer";
  return message || String(code);
}
