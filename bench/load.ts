import { connect } from "node:net";
import type { System } from "./contenders.ts";
import { onMessage } from "./raw-http.ts";

/** Far beyond any honest wait for a 202. */
const STALL_MS = 30_000;

/** Publishes each ASCII body in a request of its own, one at a time on each connection. Only 202 will do. */
export async function publishAll(system: System, bodies: Iterator<string>, connections: number) {
  const { host, hostname, port } = new URL(system.url);
  const head = [
    "POST /admin/v1/events HTTP/1.1",
    `Host: ${host}`,
    `Authorization: Bearer ${system.key}`,
    "Content-Type: application/json",
  ].join("\r\n");

  const runConnection = () =>
    new Promise<void>((resolve, reject) => {
      const socket = connect(Number(port), hostname);
      const publishNext = () => {
        const { done, value: body } = bodies.next();
        if (done) socket.end(resolve);
        else socket.write(`${head}\r\nContent-Length: ${body.length}\r\n\r\n${body}`, "latin1");
      };
      onMessage(socket, (answer, body) => {
        if (answer.startsWith("HTTP/1.1 202")) publishNext();
        else socket.destroy(new Error(`A publish was refused: ${answer.split("\r\n")[0]} ${body}`));
      });
      socket
        .setTimeout(STALL_MS, () => socket.destroy(new Error("A publish got no answer")))
        .on("connect", publishNext)
        .on("error", reject)
        .on("end", () => reject(new Error("The system closed a connection")));
    });
  await Promise.all(Array.from({ length: connections }, runConnection));
}
