import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { SECOND } from "../../rules/duration.ts";

export type Temper = "healthy" | "flaky" | "slow" | "gone";

type Webhook = { type: string; timestamp: string };
type Reply = { status: number; body: string; afterMs: number };

/** Longer than the sample's whole schedule, so that some deliveries fail and a later replay succeeds. */
const BUG_LASTS_MS = 8 * SECOND;

const between = (least: number, most: number) => least + Math.random() * (most - least);
const received = (afterMs: number): Reply => ({ status: 200, body: '{"received":true}', afterMs });

const TEMPERS: Record<Temper, (webhook: Webhook) => Reply> = {
  healthy: () => received(between(20, 90)),
  flaky({ type, timestamp }) {
    const afterMs = between(60, 240);
    if (type === "invoice.payment_failed" && Date.now() - Date.parse(timestamp) < BUG_LASTS_MS) {
      return { status: 500, body: '{"error":"Deadlock while updating the invoice"}', afterMs };
    }
    if (Math.random() < 0.25) return { status: 503, body: "<h1>503 Service Unavailable</h1>", afterMs };
    return received(afterMs);
  },
  // The slowest run into the sample's timeout of two seconds.
  slow: () => received(between(600, 2300)),
  gone: () => ({ status: 410, body: '{"error":"This integration was removed"}', afterMs: 30 }),
};

/** Stands in for four customers' servers, one at each of `/healthy`, `/flaky`, `/slow` and `/gone`. */
export async function startSampleReceiver() {
  const tempers = new Map(Object.entries(TEMPERS));
  const server = createServer(async (request, response) => {
    try {
      const temper = tempers.get(request.url?.slice(1) ?? "");
      const webhook = (await json(request)) as Webhook;
      const { status, body, afterMs } = temper?.(webhook) ?? { status: 404, body: "Not found", afterMs: 0 };
      await sleep(afterMs, undefined, { ref: false });
      response.writeHead(status).end(body);
    } catch {
      response.writeHead(400).end("Not a webhook");
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  return { port, url: `http://127.0.0.1:${port}`, close: () => server.close() };
}
