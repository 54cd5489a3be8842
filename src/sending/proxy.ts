// Tunnels through the operator's proxy. Every request goes through one, also over plain HTTP, so the proxy connects to
// the address that Relay has checked and sees nothing that a direct connection would not show.
//
// A receiver must not be blamed for the proxy. Some failures say whose they are. Silence, a cut connection and most
// refusals do not, so after those Relay *greets* the proxy: it sends a request that needs no destination.

import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import tls from "node:tls";
import { SocksClient } from "socks";
import { MINUTE, SECOND } from "../rules/duration.ts";
import type { Clock } from "../runtime/clock.ts";
import { Grouper } from "../runtime/grouper.ts";
import {
  type Failure,
  KnownFailure,
  NO_ANSWER_FROM_HOST,
  NO_ROUTE,
  proxyFault,
  REFUSED,
} from "./failures.ts";
import { basicAuthorization } from "./request.ts";

export interface ProxyAddress {
  protocol: "http" | "https" | "socks5";
  host: string;
  port: number;
  login: { username: string; password: string } | undefined;
}

export interface ProxySettings extends ProxyAddress {
  /** It is given names instead of addresses, and enforces a policy of its own. */
  resolves: boolean;
}

/** Any proxy answers these itself, if only with an error, and connects to nobody. */
const GREETINGS = { http: "OPTIONS * HTTP/1.0\r\n\r\n", socks5: "\x05\x01\x00" };

const GREETING_WAIT_MS = 3 * SECOND;

/** However many attempts fail, the proxy is asked ten times a second at most. */
const GREETING_REST_MS = 100;

/** A proxy that has opened a tunnel this recently does not deny Relay itself. By real time. */
const WORKED_WITHIN_MS = MINUTE;

const UNREACHED: Failure = {
  error: "host_unreachable",
  detail: "Relay's proxy could not connect to the host. Are the name and the port right?",
};

/** Some proxies say so that a host is down, and others are restarting. In doubt, the receiver is not blamed. */
const CUT_OFF: Failure = {
  error: "internal_error",
  detail: "Relay's proxy hung up instead of connecting to the host.",
};

/** By the library's names for the replies of RFC 1928. */
const SOCKS_REPLIES: Record<string, Failure> = {
  Failure: UNREACHED,
  NetworkUnreachable: NO_ROUTE,
  HostUnreachable: UNREACHED,
  AddressNotSupported: NO_ROUTE,
  ConnectionRefused: REFUSED,
  TTLExpired: NO_ANSWER_FROM_HOST,
};

export class OutboundProxy {
  readonly resolves: boolean;
  readonly #address: ProxyAddress;
  readonly #clock: Clock;
  readonly #secureContext: tls.SecureContext | undefined;
  /** When it last opened a tunnel, and when and how it was last found down. By real time. */
  #workedAt = -Infinity;
  #wasDown: { at: number; failure: Failure } | undefined;
  /** Callers share a greeting, but never one that began before they asked. */
  readonly #greetings = new Grouper<null, null>({
    capacity: Infinity,
    weigh: () => 1,
    restMs: GREETING_REST_MS,
    run: async (calls) => {
      const failure = await this.#greet();
      if (failure) this.#noteDown(failure);
      return calls;
    },
  });

  constructor({ resolves, ...address }: ProxySettings, clock: Clock) {
    this.resolves = resolves;
    this.#address = address;
    this.#clock = clock;
    this.#secureContext = address.protocol === "https" ? tls.createSecureContext() : undefined;
  }

  /** The socket leads to the host once `opened` resolves. That rejects with a KnownFailure. */
  tunnel(host: string, port: number): { socket: net.Socket; opened: Promise<void> } {
    const { socket, connected } = this.#connect();
    const ask = () =>
      this.#address.protocol === "socks5"
        ? this.#askSocks(socket, host, port)
        : this.#askHttp(socket, host, port);
    const opened = connected
      .then(ask, (error) => this.#noteDown(unusable(error)))
      .then((failure) => {
        if (failure) throw new KnownFailure(failure);
        this.#workedAt = performance.now();
      });
    return { socket, opened };
  }

  /** What is wrong with the proxy, or has been at any time since an attempt began. Undefined if nothing is known to be. */
  async faultSince(begunAt: number): Promise<Failure | undefined> {
    if (!this.#wasDown || this.#wasDown.at < begunAt) await this.#greetings.call("", null);
    return this.#wasDown && this.#wasDown.at >= begunAt ? this.#wasDown.failure : undefined;
  }

  #noteDown(failure: Failure): Failure {
    this.#wasDown = { at: performance.now(), failure };
    return failure;
  }

  #connect(): { socket: net.Socket; connected: Promise<unknown> } {
    const { host, port } = this.#address;
    const secureContext = this.#secureContext;
    const socket = secureContext
      ? tls.connect({ host, port, secureContext, servername: net.isIP(host) ? "" : host })
      : net.connect({ host, port });
    // Between two steps nobody may be listening, and an unheard error would end the thread.
    socket.on("error", () => {});
    return { socket, connected: once(socket, secureContext ? "secureConnect" : "connect") };
  }

  async #askHttp(socket: net.Socket, host: string, port: number): Promise<Failure | undefined> {
    const { login } = this.#address;
    const path = `${net.isIPv6(host) ? `[${host}]` : host}:${port}`;
    const headers = {
      Host: path,
      Connection: "keep-alive",
      ...(login && { "Proxy-Authorization": basicAuthorization(login.username, login.password) }),
    };
    try {
      const request = http.request({ method: "CONNECT", path, headers, createConnection: () => socket });
      const [response] = await once(request.end(), "connect");
      return this.#failureOf(response);
    } catch (error) {
      const isNotHttp = (error as NodeJS.ErrnoException).code?.startsWith("HPE_");
      return isNotHttp ? proxyFault("it does not speak HTTP. Check the URL's scheme") : CUT_OFF;
    }
  }

  #failureOf({ statusCode: status = 0, headers }: http.IncomingMessage): Failure | undefined {
    if (status >= 200 && status < 300) return undefined;
    // Smokescreen denies a destination with the status that otherwise asks for a login.
    if (status === 403 || (status === 407 && "x-smokescreen-error" in headers)) return this.#denied();
    if (status === 401 || status === 407)
      return proxyFault(`it refused the user name and password (${status})`);
    if (status === 504) return NO_ANSWER_FROM_HOST;
    // Proxies differ in which of these they give for a host that is down: tinyproxy 500, Smokescreen 502 and Squid 503.
    if (status === 500 || status === 502 || status === 503) return UNREACHED;
    if (status === 405 || status === 429 || status === 501)
      return proxyFault(`it answered CONNECT with ${status}`);
    // It may not like the name. The attempt must count, or a customer could keep a delivery from ever ending.
    return { error: "internal_error", detail: `Relay's proxy answered ${status} for this destination.` };
  }

  async #askSocks(socket: net.Socket, host: string, port: number): Promise<Failure | undefined> {
    const { login, ...proxy } = this.#address;
    try {
      await SocksClient.createConnection({
        command: "connect",
        proxy: {
          type: 5,
          host: proxy.host,
          port: proxy.port,
          userId: login?.username,
          password: login?.password,
        },
        destination: { host, port },
        existing_socket: socket,
      });
      return undefined;
    } catch (error) {
      const { message } = error as Error;
      const reply = /rejected connection - (\w+)/.exec(message)?.[1];
      if (reply === "NotAllowed") return this.#denied();
      if (reply) return SOCKS_REPLIES[reply] ?? proxyFault(message);
      return /handshake|authentication/i.test(message) ? proxyFault(message) : CUT_OFF;
    }
  }

  /** Unless the proxy is the one that judges, it has refused what the operator's own policy allows. */
  #denied(): Failure {
    const detail = "Relay's proxy does not allow this destination. Its operator can change that.";
    return { error: this.resolves ? "blocked_target" : "internal_error", detail };
  }

  #greet(): Promise<Failure | undefined> {
    const { socket, connected } = this.#connect();
    return new Promise((resolve) => {
      const end = (failure?: Failure) => {
        cancel();
        socket.destroy();
        resolve(failure);
      };
      const cancel = this.#clock.after(GREETING_WAIT_MS, () => end(proxyFault("it does not answer")));
      socket.once("data", (bytes: Buffer) => end(this.#failureOfGreeting(bytes.toString("latin1"))));
      socket.once("close", () => end(proxyFault("it hangs up without answering")));
      connected.then(
        () => socket.write(GREETINGS[this.#address.protocol === "socks5" ? "socks5" : "http"]),
        (error) => end(unusable(error)),
      );
    });
  }

  /**
   * A load balancer with no proxy behind it answers 502 to 504. A proxy that does not allow Relay's address answers 403, but
   * so may one that just dislikes the greeting.
   */
  #failureOfGreeting(answer: string): Failure | undefined {
    const status = /^HTTP\/\S+ (403|50[234])/.exec(answer)?.[1];
    if (!status || (status === "403" && performance.now() - this.#workedAt < WORKED_WITHIN_MS))
      return undefined;
    return proxyFault(`it answers every request with ${status}`);
  }
}

function unusable({ code, message }: NodeJS.ErrnoException): Failure {
  return proxyFault(`Relay could not connect to it (${code ?? message})`);
}
