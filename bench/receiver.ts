import { once } from "node:events";
import net from "node:net";
import { setTimeout as pause } from "node:timers/promises";
import tls from "node:tls";
import type { KeyPair } from "../test/support/certificates.ts";
import { sequenceOf } from "./events.ts";
import { HOSTS } from "./internet.ts";
import { onMessage } from "./raw-http.ts";
import type { Defer } from "./scope.ts";

const OK = Buffer.from("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n");
/** After this long without an arrival the rest count as lost. It covers a first retry. */
const SILENCE_MS = 15_000;
/** As AWS's load balancer does, a receiver closes an idle connection after this long, and does not say so. */
const IDLE_MS = 60_000;
/** Room for every connection that a contender may open at once; an overflow costs it a second. */
export const LISTEN_BACKLOG = 8192;

export type Receiver = Awaited<ReturnType<typeof startReceiver>>;

export interface ReceiverOptions {
  /** How long each answer takes. */
  delayMs?: number;
  /** With it, the receiver speaks HTTPS, under a host name for each endpoint. */
  certificate?: KeyPair;
  /** Throws if a request is not what the scenario is about, which ends the benchmark. */
  inspect?(head: string, body: string): void;
}

/** Answers 200 to everything, and counts each event once for each endpoint. */
export async function startReceiver(defer: Defer, { delayMs, certificate, inspect }: ReceiverOptions = {}) {
  const arrived = new Map<number, { paths: Set<string>; at: number }>();
  const awaited = new Map<number, () => void>();
  let lastNews = 0;

  const connections = { opened: 0, open: 0 };

  function note(head: string, body: string): void {
    const sequence = sequenceOf(body);
    if (sequence === undefined) return;
    const path = head.slice(0, head.indexOf("\r"));
    const paths = arrived.get(sequence)?.paths ?? new Set();
    if (paths.has(path)) return;
    lastNews = performance.now();
    arrived.set(sequence, { paths: paths.add(path), at: lastNews });
    awaited.get(sequence)?.();
    awaited.delete(sequence);
  }

  function accept(socket: net.Socket): void {
    connections.opened++;
    connections.open++;
    socket.on("error", () => socket.destroy()).on("close", () => connections.open--);
    socket.setTimeout(IDLE_MS, () => socket.end());
    onMessage(socket, (head, body) => {
      inspect?.(head, body);
      note(head, body);
      if (delayMs) setTimeout(() => socket.write(OK), delayMs);
      else socket.write(OK);
    });
  }

  const server = certificate ? tls.createServer(certificate, accept) : net.createServer(accept);
  await once(server.listen({ host: "127.0.0.1", port: 0, backlog: LISTEN_BACKLOG }), "listening");
  defer(() => server.close());
  const { port } = server.address() as net.AddressInfo;

  return {
    url: certificate ? `https://${HOSTS}:${port}` : `http://127.0.0.1:${port}`,

    connections,

    forget(): void {
      arrived.clear();
      awaited.clear();
    },

    /** Keeps a long run from filling the memory with events that are accounted for. */
    forgetBetween(from: number, to: number): void {
      for (let sequence = from; sequence < to; sequence++) arrived.delete(sequence);
    },

    /** Resolves as the event next arrives, however long that takes. */
    expect: (sequence: number) => new Promise<void>((resolve) => awaited.set(sequence, resolve)),

    /** When each event from `from` up to `to` reached the last of its endpoints. Throws if one never does. */
    async arrivals(from: number, to: number, endpointsEach = 1): Promise<number[]> {
      const times: number[] = [];
      lastNews = performance.now();
      while (from + times.length < to) {
        const next = arrived.get(from + times.length);
        if (next?.paths.size === endpointsEach) times.push(next.at);
        else if (performance.now() - lastNews < SILENCE_MS) await pause(20);
        else throw new Error(`A delivery of event ${from + times.length} never arrived`);
      }
      return times;
    },
  };
}
