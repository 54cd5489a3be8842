import { Relay, type Replay } from "../../src/client/index.ts";
import type { Body } from "../../src/client/types.ts";
import { HOUR } from "../../src/rules/duration.ts";
import { firstIdAt } from "../../src/rules/ids.ts";
import { ACCOUNT, ADMIN_KEY, type Api } from "../support/api.ts";
import type { RelayNode } from "../support/node.ts";
import { waitFor } from "../support/wait.ts";

export function clientOf({ url }: Api, apiKey = ADMIN_KEY): Relay {
  return new Relay({ url, apiKey, account: ACCOUNT });
}

/** Runs a replay to its end. */
export async function replay(client: Relay, body: Body<"POST /public/v1/replays"> = {}): Promise<Replay> {
  const { id } = await client.replays.create(body);
  return waitFor("the replay to end", async () => {
    const progress = await client.replays.get(id);
    return progress.state !== "running" && progress;
  });
}

/** Gives an endpoint this many events, each with a delivery that failed an hour ago. */
export async function seedFailures(relay: RelayNode, endpointId: string, size: number): Promise<void> {
  const time = Date.now() - HOUR;
  const numbers = `with recursive numbers (n) as (select 1 union all select n + 1 from numbers where n < ${size})`;
  const id = (prefix: "evt" | "dlv") => `'${firstIdAt(prefix, time)}' || (10000000000000 + n)`;
  await relay.query(`${numbers}
    insert into events (id, account, type, module, created_at, data)
    select ${id("evt")}, '${ACCOUNT}', 'invoice.paid', 'invoice', ${time}, '1' from numbers`);
  await relay.query(`${numbers}
    insert into deliveries (id, account, endpoint_id, event_id, event_type, module, size, retry_number,
      attempts, created_at, updated_at, status, closure, resent)
    select ${id("dlv")}, '${ACCOUNT}', '${endpointId}', ${id("evt")}, 'invoice.paid', 'invoice', 1, 0,
      0, ${time}, ${time}, 'failed', 'endpoint_disabled', false from numbers`);
}
