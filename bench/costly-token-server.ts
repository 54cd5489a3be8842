// An OAuth token URL that makes as much work as it can. It takes the secret only in the body, so that each token needs
// two requests, and its largest answers hold the longest token, which expires at once. It tells its parent its port,
// and then, when asked, how many tokens it has given.
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { LISTEN_BACKLOG } from "./receiver.ts";

/** With the token, these nearly fill the 32 KiB that Relay reads. */
const padding = Object.fromEntries(Array.from({ length: 1600 }, (_, index) => [`k${index}`, 0]));
const REFUSAL = JSON.stringify({ ...padding, error: "invalid_client" });
const GRANT = JSON.stringify({ ...padding, access_token: "t".repeat(16_384), expires_in: 0.001 });

let given = 0;
const server = createServer((request, response) => {
  request.resume();
  response.setHeader("content-type", "application/json");
  if (request.headers.authorization) response.statusCode = 401;
  else given++;
  response.end(request.headers.authorization ? REFUSAL : GRANT);
});
server.listen({ host: "127.0.0.1", port: 0, backlog: LISTEN_BACKLOG }, () =>
  process.send?.((server.address() as AddressInfo).port),
);
process.on("message", () => process.send?.(given));
process.on("disconnect", () => process.exit());
