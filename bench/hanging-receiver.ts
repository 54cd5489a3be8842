// Accepts every request and answers none. It is a process of its own, so that its thousands of sockets
// do not hold up the one that times the healthy deliveries. It tells its parent its port, and then, when
// asked, how many senders have given up.
import { type AddressInfo, createServer } from "node:net";
import { LISTEN_BACKLOG } from "./receiver.ts";

let abandoned = 0;
const server = createServer((socket) => {
  socket.resume().on("error", () => socket.destroy());
  socket.on("close", () => abandoned++);
});
server.listen({ host: "127.0.0.1", port: 0, backlog: LISTEN_BACKLOG }, () =>
  process.send?.((server.address() as AddressInfo).port),
);
process.on("message", () => process.send?.(abandoned));
process.on("disconnect", () => process.exit());
