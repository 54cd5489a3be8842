import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { printable } from "../terminal.ts";

/** They say nothing about the webhook. */
const TRANSPORT_HEADERS = new Set(["host", "connection", "content-length"]);

/** Stands in for a customer's server: prints each request and answers 200. */
export async function startReceiver(print: (text: string) => void) {
  const server = createServer((request, response) => {
    text(request).then(
      (body) => {
        print(describe(request, body));
        response.end("Thank you");
      },
      () => response.destroy(),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  return { port, url: `http://127.0.0.1:${port}/webhooks`, close: () => server.close() };
}

function describe(request: IncomingMessage, body: string): string {
  const headers = Object.entries(request.headers)
    .filter(([name]) => !TRANSPORT_HEADERS.has(name))
    .map(([name, value]) => `${name}: ${value}`);
  const lines = [`${request.method} ${request.url}`, ...headers, ...body.split(/\r?\n/)];
  return ["", "The receiver got a webhook:", ...lines.map((line) => `  ${printable(line)}`), ""].join("\n");
}
