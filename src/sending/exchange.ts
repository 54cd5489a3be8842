import type { ClientRequest, IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { SECOND } from "../rules/duration.ts";
import type { Outcome } from "../rules/outcome.ts";
import type { Clock } from "../runtime/clock.ts";
import type { Connections } from "./connections.ts";
import { type Failure, FROZEN, type Phase, STOPPED, socketFailure, timedOut } from "./failures.ts";
import type { Destination } from "./policy.ts";
import { BODY_LIMIT, responseText } from "./response-text.ts";

/**
 * How long the two bodies may take to end once the status is known. The outcome is decided by then,
 * so a receiver that writes or reads slowly may not hold a slot for long.
 */
const BODY_WAIT = SECOND;

/** A busy event loop is late by milliseconds. Later than this, the receiver may not have had its time. */
const FROZEN_AFTER = 2 * SECOND;

/** How long an address may take to connect while others are untried: enough to resend one lost SYN. */
const CONNECT_WAIT = 2 * SECOND;

const REDIRECT: Failure = {
  error: "redirect_not_followed",
  detail: "The receiver answered with a redirect, which is never followed. Use the final URL.",
};

export interface WebhookRequest {
  url: string;
  headers: Record<string, string>;
  body: Buffer;
  timeoutMs: number;
}

/** A destination, and the address that answered its last attempt. That one is tried first. */
export interface Route extends Destination {
  answeredAt?: string;
}

/**
 * One attempt, from its deadline's start to its outcome: dns → connect → tls → wait → body.
 * It goes back to connect when an address cannot be reached, or a pooled socket turns out to be closed.
 * Once a response's headers are in, whatever else happens only ends the wait for the bodies.
 */
export class Exchange {
  readonly #request: WebhookRequest;
  readonly #route: Route;
  readonly #connections: Connections;
  readonly #clock: Clock;
  readonly #resolve: (outcome: Outcome) => void;
  readonly #cancelDeadline: () => void;
  readonly #started = performance.now();
  readonly #spent = { dns: 0, connect: 0, tls: 0, wait: 0 };
  readonly #chunks: Buffer[] = [];
  #phase: Phase = "dns";
  #phaseStarted = this.#started;
  #cancelWait: (() => void) | undefined;
  #untried: string[] = [];
  #firstFailure: Failure | undefined;
  #outgoing: ClientRequest | undefined;
  #response: IncomingMessage | undefined;
  #finished = false;

  constructor(
    request: WebhookRequest,
    route: Route,
    connections: Connections,
    clock: Clock,
    resolve: (outcome: Outcome) => void,
  ) {
    this.#request = request;
    this.#route = route;
    this.#connections = connections;
    this.#clock = clock;
    this.#resolve = resolve;
    const deadline = clock.elapsed() + request.timeoutMs;
    this.#cancelDeadline = clock.after(request.timeoutMs, () => {
      const wasFrozen = clock.elapsed() - deadline > FROZEN_AFTER;
      // Timers run before sockets are read, so an answer that came while Relay was stalled is read first.
      setImmediate(() => this.finish(wasFrozen ? FROZEN : timedOut(this.#phase, request.timeoutMs)));
    });
  }

  /** Sends to the first of these checked addresses that accepts a connection. */
  sendTo(addresses: readonly string[]): void {
    const first = addresses.find((address) => address === this.#route.answeredAt) ?? addresses[0];
    this.#untried = addresses.filter((address) => address !== first);
    if (first !== undefined) this.#post(first, "pooled");
  }

  /** Ends the attempt. `failure` counts only if no response has come. */
  finish(failure?: Failure): void {
    if (this.#finished) return;
    this.#finished = true;
    this.#cancelDeadline();
    this.#cancelWait?.();
    const response = this.#response;
    const status = response?.statusCode ?? null;
    // Only a connection with nothing left to say in either direction can serve again.
    if (!response?.readableEnded || !this.#outgoing?.writableFinished) this.#outgoing?.destroy();
    if (!response) {
      this.#enter(this.#phase);
      this.#route.answeredAt = undefined;
    }

    const problem = status === null ? failure : status >= 300 && status < 400 ? REDIRECT : undefined;
    const { dns, connect, tls, wait } = this.#spent;
    this.#resolve({
      response_status_code: status,
      response_body: response ? responseText(this.#chunks) : null,
      error: problem?.error ?? null,
      error_detail: problem?.detail ?? null,
      duration_ms: Math.round(performance.now() - this.#started),
      timings: {
        dns_ms: Math.floor(dns),
        connect_ms: Math.floor(connect),
        tls_ms: Math.floor(tls),
        wait_ms: Math.floor(wait),
      },
      retry_after: response?.headers["retry-after"] ?? null,
    });
  }

  #post(address: string, connection: "pooled" | "new"): void {
    if (this.#connections.closed) this.finish(STOPPED);
    if (this.#finished) return;
    const { headers, body } = this.#request;
    let outgoing: ClientRequest;
    this.#enter("connect");
    try {
      outgoing = this.#connections.post(this.#route, address, headers, body, connection);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      this.finish({ error: "internal_error", detail: `Relay could not build the request (${code}).` });
      return;
    }
    this.#outgoing = outgoing;
    if (outgoing.reusedSocket) this.#phase = "wait";

    let readBefore = 0;
    outgoing.on("socket", (socket) => {
      readBefore = socket.bytesRead;
      if (!outgoing.reusedSocket && !this.#finished) this.#watchConnecting(outgoing, socket);
    });
    outgoing.on("response", (response) => {
      this.#route.answeredAt = address;
      this.#answered(response);
      // What follows a 101 is not HTTP, even when it lacks the headers of an upgrade.
      if (response.statusCode === 101) this.finish();
      else this.#awaitBodies(outgoing, response);
    });
    outgoing.on("upgrade", (response, socket) => {
      socket.destroy();
      this.#answered(response);
      this.finish();
    });
    outgoing.on("error", (error) => {
      const unanswered = (outgoing.socket?.bytesRead ?? readBefore) === readBefore;
      this.#recover(socketFailure(error, this.#phase, address), address, outgoing.reusedSocket && unanswered);
    });
  }

  #watchConnecting(outgoing: ClientRequest, socket: Socket): void {
    if (this.#untried.length > 0) {
      const wait = Math.min(CONNECT_WAIT, this.#request.timeoutMs / 2);
      this.#cancelWait = this.#clock.after(wait, () =>
        outgoing.destroy(Object.assign(new Error("Connecting took too long"), { code: "ETIMEDOUT" })),
      );
    }
    socket.once("connect", () => {
      this.#cancelWait?.();
      this.#enter(this.#route.secure ? "tls" : "wait");
    });
    if (this.#route.secure) socket.once("secureConnect", () => this.#enter("wait"));
  }

  #recover(failure: Failure, address: string, socketWasStale: boolean): void {
    this.#cancelWait?.();
    if (this.#response) {
      // Emits the part of the body that came in the same packet as the fault.
      this.#response.read();
      this.finish();
    } else if (this.#connections.closed) {
      this.finish(STOPPED);
    } else if (socketWasStale && failure.error === "connection_reset") {
      this.#post(address, "new");
    } else if (this.#phase === "connect") {
      // The first failure says most: later addresses tend to be IPv6 ones that this machine cannot reach.
      this.#firstFailure ??= failure;
      const next = this.#untried.shift();
      if (next === undefined) this.finish(this.#firstFailure);
      else this.#post(next, "pooled");
    } else {
      this.finish(failure);
    }
  }

  #answered(response: IncomingMessage): void {
    this.#response = response;
    this.#enter("wait");
  }

  #awaitBodies(outgoing: ClientRequest, response: IncomingMessage): void {
    const finish = () => this.finish();
    let size = 0;
    response.on("data", (chunk: Buffer) => {
      if (size < BODY_LIMIT) this.#chunks.push(chunk);
      size += chunk.length;
      if (size >= BODY_LIMIT && !response.complete) finish();
    });
    response.on("error", finish).on("end", () => {
      // Over TLS a quick answer is often read before Node hears that its write is done. Finishing now
      // would destroy a healthy connection. The request closes once its socket is free, or gone.
      if (outgoing.writableFinished) finish();
      else outgoing.once("close", finish);
    });
    // Most bodies come in the same packet as their headers, and need no timer.
    process.nextTick(() => {
      if (this.#finished || (response.complete && outgoing.writableFinished)) return;
      this.#cancelWait = this.#clock.after(BODY_WAIT, finish);
    });
  }

  /** Books the time since the last call to the phase that is ending. */
  #enter(phase: Phase): void {
    const now = performance.now();
    this.#spent[this.#phase] += now - this.#phaseStarted;
    this.#phase = phase;
    this.#phaseStarted = now;
  }
}
