// Every endpoint has the same host name, and each node has a DNS server that gives it an address of
// its own for that name. So the address at which a request arrives tells which node sent it.

import { once } from "node:events";
import { STATUS_CODES } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { createServer } from "node:tls";
import { onMessage } from "../bench/raw-http.ts";
import { createCertificateAuthority } from "../test/support/certificates.ts";
import { startDnsStub } from "../test/support/dns.ts";
import { type Cast, isSlow } from "./cast.ts";
import { ANSWERS, Arrivals, fingerprint, type Overlap } from "./evidence.ts";

/** A 410 takes this long too, so that other deliveries are queued or on the wire when it disables the endpoint. */
const SLOW_MS = 250;

/** An ordered endpoint takes a moment, or a second request could never find the first one open. */
const ORDERED_MS = 2;

/** After this share of its answers a receiver closes the connection, if it stays idle for a random part of this time. */
const HANG_UP = { share: 0.02, withinMs: 100 };

export interface Receivers {
  /** Of the authority that vouches for them. */
  caFile: string;
  /** Idle connections that they closed, and requests that were already on their way to one and were not read. */
  hangUps: { idle: number; crossed: number };
  arrivals: Arrivals;
  overlaps: Overlap[];
  urlOf(endpoint: number): string;
  /** By node. */
  dnsServers: string[];
}

/** Each answer has the arrival's receipt as its body. Relay logs that, and so says which arrival it recorded. */
export async function startReceivers(nodes: number, cast: Cast): Promise<Receivers> {
  const arrivals = new Arrivals();
  const overlaps: Overlap[] = [];
  const hangUps = { idle: 0, crossed: 0 };
  const authority = createCertificateAuthority();
  process.once("exit", authority.remove);
  const certificate = authority.issue("receiver.test");
  const answerTo = answerer(cast);
  /** By ordered endpoint, the receipts of the requests that are neither answered nor given up on. */
  const open = cast.roles.map(({ ordered }) => (ordered ? new Set<number>() : undefined));

  function serve(socket: Socket, node: number): void {
    let end = () => {};
    let idleTimer: NodeJS.Timeout | undefined;
    const hangUp = () => {
      hangUps.idle++;
      if (Math.random() < 0.5) socket.end();
      else socket.destroy();
    };
    socket.on("end", () => end()).on("error", () => end());
    onMessage(socket, (head, body) => {
      clearTimeout(idleTimer);
      if (socket.writableEnded) return void hangUps.crossed++;
      const { id, data: event } = JSON.parse(body);
      const endpoint = Number.parseInt(head.slice("POST /".length), 10);
      const answer = answerTo(endpoint, event);
      const at = Date.now();
      const receipt = arrivals.add({ event, fingerprint: fingerprint(id), endpoint, node, at, answer });
      const line = open[endpoint];
      for (const earlier of line ?? []) overlaps.push([earlier, receipt]);
      line?.add(receipt);
      end = () => line?.delete(receipt);
      if (answer === ANSWERS.hanging) return;

      const respond = () => {
        line?.delete(receipt);
        const length = `${receipt}`.length;
        socket.write(
          `HTTP/1.1 ${answer} ${STATUS_CODES[answer]}\r\nContent-Length: ${length}\r\n\r\n${receipt}`,
        );
        if (Math.random() < HANG_UP.share) idleTimer = setTimeout(hangUp, Math.random() * HANG_UP.withinMs);
      };
      if (isSlow(endpoint) || answer === ANSWERS.gone) setTimeout(respond, SLOW_MS);
      else if (line) setTimeout(respond, ORDERED_MS);
      else respond();
    });
  }

  const dnsServers: string[] = [];
  let port = 0;
  for (let node = 0; node < nodes; node++) {
    const server = createServer(certificate, (socket) => serve(socket, node));
    const host = `127.0.1.${node + 1}`;
    // A backlog that resumes opens thousands of connections at once.
    await once(server.listen({ port, host, backlog: 4096 }), "listening");
    port = (server.address() as AddressInfo).port;
    const dns = await startDnsStub();
    dns.answer("receiver.test", [host], { ttl: 60 });
    dnsServers.push(dns.address);
  }
  const urlOf = (endpoint: number) => `https://receiver.test:${port}/${endpoint}`;
  return { caFile: authority.caFile, hangUps, arrivals, overlaps, urlOf, dnsServers };
}

/** Plays the cues. A receiver that has gone stays gone. */
function answerer({ roles, cues }: Cast): (endpoint: number, event: number) => number {
  const left = new Map(cues);
  const gone = new Set<number>();
  return (endpoint, event) => {
    if (gone.has(endpoint)) return ANSWERS.gone;
    const times = left.get(event);
    if (!times) return ANSWERS.healthy;
    left.set(event, times - 1);
    const kind = roles[endpoint]?.kind ?? "healthy";
    if (kind === "gone") gone.add(endpoint);
    return ANSWERS[kind];
  };
}
