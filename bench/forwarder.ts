// The baseline: the same HTTP in and out as Relay, with nothing checked, signed, stored or retried.
import { Agent, request } from "node:http";
import { urlToHttpOptions } from "node:url";
import Fastify from "fastify";
import { CONNECTIONS } from "./throughput.ts";

// Unbounded, a burst would spend its time opening sockets and flatter Relay.
const agent = new Agent({ keepAlive: true, maxSockets: CONNECTIONS });
const targets = new Map<unknown, ReturnType<typeof urlToHttpOptions>>();
const app = Fastify();
let published = 0;

app.get("/readyz", async () => ({}));

app.post<{ Body: { url: string } }>("/public/v1/webhook_endpoints", ({ headers, body }, reply) => {
  targets.set(headers["relay-account"], urlToHttpOptions(new URL(body.url)));
  reply.code(201).send({});
});

app.post<{ Body: { account: string; type: string; data: unknown } }>("/admin/v1/events", (call, reply) => {
  const { account, type, data } = call.body;
  const id = `evt_${published++}`;
  const body = JSON.stringify({ id, type, timestamp: new Date(), data });
  const headers = { "content-type": "application/json", "content-length": Buffer.byteLength(body) };
  request({ ...targets.get(account), method: "POST", agent, headers }, (answer) => answer.resume()).end(body);
  reply.code(202).send({ id });
});

await app.listen({ host: "127.0.0.1", port: Number(process.env.RELAY_PORT) });
