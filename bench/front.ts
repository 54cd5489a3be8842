// Relay's calls to create an endpoint and to publish, for the contenders that are not Relay.
// Endpoints stay in memory, and nothing is authenticated or validated, all of which favours them.
import { randomUUID } from "node:crypto";
import http from "node:http";
import https from "node:https";
import type { LookupFunction } from "node:net";
import { createSecureContext } from "node:tls";
import { urlToHttpOptions } from "node:url";
import Fastify from "fastify";
import { generateSecret } from "../src/wire/secret.ts";

/** One event on its way to one endpoint. */
export interface Webhook {
  endpoint: number;
  id: string;
  body: string;
}

export interface Job {
  /** The same whenever the event's idempotency key and the endpoint are, so that a queue can drop a repeat. */
  key: string;
  webhook: Webhook;
}

interface NewEvent {
  account: string;
  type: string;
  idempotency_key: string;
  data: unknown;
}

interface Endpoint {
  secret: string;
  /** Starts a POST to it. */
  request(headers: http.OutgoingHttpHeaders): http.ClientRequest;
}

/** Relay's own limit on a batch. */
const BODY_LIMIT = 10 * 1024 * 1024;

/** Every name is the receiver's, so these contenders are spared DNS. */
const lookup: LookupFunction = (_name, _options, found) => found(null, [{ address: "127.0.0.1", family: 4 }]);

const endpoints: Endpoint[] = [];

export function endpointOf(webhook: Webhook): Endpoint {
  const endpoint = endpoints[webhook.endpoint];
  if (!endpoint) throw new Error(`There is no endpoint ${webhook.endpoint}`);
  return endpoint;
}

/** How many webhooks to send at once. A scenario with slow receivers asks for more than the usual. */
export function concurrency(usual: number): number {
  return Number(process.env.BENCH_CONCURRENCY ?? usual);
}

/** A publish is answered once `accept` has finished. */
export async function serve(maxSockets: number, accept: (jobs: Job[]) => unknown): Promise<void> {
  const pooling = { keepAlive: true, maxSockets, maxFreeSockets: maxSockets };
  const plain = { client: http, agent: new http.Agent(pooling) };
  // The limit is for each of 100 hosts. More than a host's share would only have a burst spend its time on handshakes.
  const each = Math.max(2, Math.ceil(maxSockets / 100));
  const tuning = { maxSockets: each, maxFreeSockets: each, secureContext: createSecureContext(), lookup };
  const secure = { client: https, agent: new https.Agent({ ...pooling, ...tuning }) };
  const byAccount = new Map<unknown, number[]>();

  async function publish(events: NewEvent[]): Promise<{ id: string }[]> {
    const jobs: Job[] = [];
    const receipts = events.map(({ account, type, idempotency_key, data }) => {
      const id = `evt_${randomUUID()}`;
      const body = JSON.stringify({ id, type, timestamp: new Date(), data });
      for (const endpoint of byAccount.get(account) ?? []) {
        jobs.push({ key: `${idempotency_key}-${endpoint}`, webhook: { endpoint, id, body } });
      }
      return { id };
    });
    await accept(jobs);
    return receipts;
  }

  const app = Fastify({ bodyLimit: BODY_LIMIT });
  app.get("/readyz", async () => ({}));

  app.post<{ Body: { url: string } }>("/public/v1/webhook_endpoints", (call, reply) => {
    const account = call.headers["relay-account"];
    const target = urlToHttpOptions(new URL(call.body.url));
    const { client, agent } = target.protocol === "https:" ? secure : plain;
    const secret = generateSecret();
    byAccount.set(account, [...(byAccount.get(account) ?? []), endpoints.length]);
    endpoints.push({
      secret,
      request: (headers) => client.request({ ...target, method: "POST", agent, headers }),
    });
    reply.code(201).send({ secret });
  });

  app.post<{ Body: NewEvent }>("/admin/v1/events", async ({ body }, reply) => {
    reply.code(202);
    return (await publish([body]))[0];
  });

  app.post<{ Body: { events: NewEvent[] } }>("/admin/v1/events/batch", async ({ body }, reply) => {
    reply.code(202);
    return { data: await publish(body.events) };
  });

  const url = await app.listen({ host: "127.0.0.1", port: 0 });
  console.log(JSON.stringify({ url, msg: "The sender is listening" }));
}
