// Puts a server on loopback at a distance, by holding each of its answers for a whole round trip. One hold
// is more exact than two halves, and a client cannot tell them apart. It is a process of its own, so that
// the load's work does not lengthen the delay. It takes the server's port and the round trip in
// milliseconds, and tells its parent its own port.
import { connect, createServer, type Socket } from "node:net";
import { listen } from "../test/support/ports.ts";

const serverPort = Number(process.argv[2]);
const roundTripMs = Number(process.argv[3]);

/** Oldest first. Everything is held equally long, so this is also the order in which it is due. */
const held: { dueAt: number; pass(): void }[] = [];
const neverSignalled = new Int32Array(new SharedArrayBuffer(4));

function hold(pass: () => void): void {
  if (held.push({ dueAt: performance.now() + roundTripMs, pass }) === 1) passWhatIsDue();
}

function passWhatIsDue(): void {
  while (held[0] && held[0].dueAt <= performance.now()) held.shift()?.pass();
  if (!held[0]) return;
  const left = held[0].dueAt - performance.now();
  if (left >= 1) setTimeout(passWhatIsDue, Math.floor(left));
  else {
    // Timers count whole milliseconds, and spinning would take a core from Relay. So the rest is slept
    // in short naps, between which the sockets are read.
    Atomics.wait(neverSignalled, 0, 0, Math.min(left, 0.25));
    setImmediate(passWhatIsDue);
  }
}

function accept(client: Socket): void {
  const server = connect({ host: "127.0.0.1", port: serverPort, noDelay: true });
  client.pipe(server);
  client.on("error", () => client.destroy()).on("close", () => server.destroySoon());
  server
    .on("data", (chunk) => hold(() => client.write(chunk)))
    .on("error", () => server.destroy())
    .on("close", () => hold(() => client.destroySoon()));
}

process.on("disconnect", () => process.exit());
process.send?.(await listen(createServer({ noDelay: true }, accept)));
