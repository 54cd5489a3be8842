import { Api } from "../test/support/api.ts";
import type { System } from "./contenders.ts";
import { events } from "./events.ts";
import { publishAll } from "./load.ts";
import { startReceiver } from "./receiver.ts";

export const CONNECTIONS = 64;
export const ENDPOINTS = 100;

/** Unmeasured events first, as a share of the measured, to compile hot code and open connections. */
const WARM_UP = 0.2;

/** Deliveries a second: the events divided by the time from the first publish to the last arrival. */
export async function measureThroughput(system: System, count: number): Promise<number> {
  const receiver = await startReceiver();
  try {
    const api = new Api(system.url);
    const accounts = Array.from({ length: ENDPOINTS }, (_, index) => `account-${index}`);
    for (const account of accounts) {
      const body = { url: `${receiver.url}/${account}`, event_types: ["*"] };
      const answer = await api.request("POST", "/public/v1/webhook_endpoints", {
        key: system.key,
        account,
        body,
      });
      if (answer.status !== 201) throw new Error(`An endpoint was refused: ${answer.text}`);
    }

    const secondsToDeliver = async (from: number, to: number) => {
      const start = performance.now();
      await publishAll(system, events(accounts, from, to), CONNECTIONS);
      return ((await receiver.lastArrivalOf(to)) - start) / 1000;
    };
    const warmUp = Math.ceil(count * WARM_UP);
    await secondsToDeliver(0, warmUp);
    return count / (await secondsToDeliver(warmUp, warmUp + count));
  } finally {
    receiver.close();
  }
}
