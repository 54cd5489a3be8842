import { createServer } from "node:net";
import { setTimeout as pause } from "node:timers/promises";
import { listen } from "../test/support/ports.ts";
import { sequenceOf } from "./events.ts";
import { onMessage } from "./raw-http.ts";

const OK = Buffer.from("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n");
/** After this long without an arrival the rest count as lost. It covers a first retry. */
const SILENCE_MS = 15_000;

/** Answers 200 to everything, and counts each event once. */
export async function startReceiver() {
  const arrived = new Set<number>();
  let lastArrival = performance.now();

  const server = createServer((socket) => {
    socket.on("error", () => socket.destroy());
    onMessage(socket, (_head, body) => {
      const sequence = sequenceOf(body);
      if (sequence !== undefined && !arrived.has(sequence)) {
        arrived.add(sequence);
        lastArrival = performance.now();
      }
      socket.write(OK);
    });
  });

  return {
    url: `http://127.0.0.1:${await listen(server)}`,
    close: () => server.close(),

    /** Waits until `total` different events have arrived, and returns when the last one did. */
    async lastArrivalOf(total: number): Promise<number> {
      while (arrived.size < total) {
        if (performance.now() - lastArrival > SILENCE_MS) {
          throw new Error(`${total - arrived.size} of ${total} events never arrived`);
        }
        await pause(20);
      }
      return lastArrival;
    },
  };
}
