// Every endpoint has the same host name, and each node has a DNS server that gives it an address of
// its own for that name. So the address at which a request arrives tells which node sent it.

import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { onMessage } from "../bench/raw-http.ts";
import { startDnsStub } from "../test/support/dns.ts";
import { Arrivals, fingerprint } from "./evidence.ts";

/** Every tenth endpoint takes this long, so that each fault finds attempts on the wire. */
const SLOW_MS = 250;

export interface Receivers {
  arrivals: Arrivals;
  urlOf(endpoint: number): string;
  /** By node. */
  dnsServers: string[];
}

/** They always answer 200, with the arrival's receipt as the body. Relay logs that, and so says which arrival it recorded. */
export async function startReceivers(nodes: number): Promise<Receivers> {
  const arrivals = new Arrivals();
  const dnsServers: string[] = [];
  let port = 0;
  for (let node = 0; node < nodes; node++) {
    const server = createServer((socket) => {
      socket.on("error", () => socket.destroy());
      onMessage(socket, (head, body) => {
        const { id, data } = JSON.parse(body);
        const endpoint = Number.parseInt(head.slice("POST /".length), 10);
        const receipt = `${arrivals.add({ event: data, fingerprint: fingerprint(id), endpoint, node, at: Date.now() })}`;
        const answer = () =>
          socket.write(`HTTP/1.1 200 OK\r\nContent-Length: ${receipt.length}\r\n\r\n${receipt}`);
        if (endpoint % 10 === 0) setTimeout(answer, SLOW_MS);
        else answer();
      });
    });
    const host = `127.0.1.${node + 1}`;
    // A backlog that resumes opens thousands of connections at once.
    await once(server.listen({ port, host, backlog: 4096 }), "listening");
    port = (server.address() as AddressInfo).port;
    const dns = await startDnsStub();
    dns.answer("receiver.test", [host], { ttl: 60 });
    dnsServers.push(dns.address);
  }
  return { arrivals, urlOf: (endpoint) => `http://receiver.test:${port}/${endpoint}`, dnsServers };
}
