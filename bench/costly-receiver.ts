// Receives the costly account's webhooks, and answers with the status that the path starts with. It is a
// process of its own, so that they do not hold up the one that times the bystander. It tells its parent
// its port, and then, when asked, how many distinct deliveries have come since it was told to forget.
// Given the options of a TLS server as its argument, it speaks HTTPS.
import net, { type AddressInfo } from "node:net";
import tls from "node:tls";
import { onMessage } from "./raw-http.ts";
import { LISTEN_BACKLOG } from "./receiver.ts";

/** Failures are held until no request has come for this long, so that they reach Relay together. */
const LULL_MS = 100;

const deliveries = new Set<string>();
const failures: (() => void)[] = [];
const lull = setTimeout(() => {
  for (const answer of failures.splice(0)) answer();
}, LULL_MS);

function accept(socket: net.Socket): void {
  socket.on("error", () => socket.destroy());
  onMessage(socket, (head) => {
    const [, path, status] = /^POST (\/(\d+)\S*)/.exec(head) ?? [];
    deliveries.add(`${path} ${/\r\nwebhook-id: *(\S+)/i.exec(head)?.[1]}`);
    const answer = () => socket.write(`HTTP/1.1 ${status} Status\r\nContent-Length: 0\r\n\r\n`);
    if (status === "200") answer();
    else {
      failures.push(answer);
      lull.refresh();
    }
  });
}

const tlsOptions = process.argv[2];
const server = tlsOptions ? tls.createServer(JSON.parse(tlsOptions), accept) : net.createServer(accept);
server.listen({ host: "127.0.0.1", port: 0, backlog: LISTEN_BACKLOG }, () =>
  process.send?.((server.address() as AddressInfo).port),
);
process.on("message", (question) => {
  if (question === "forget") deliveries.clear();
  process.send?.(deliveries.size);
});
process.on("disconnect", () => process.exit());
