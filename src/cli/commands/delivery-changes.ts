import { setTimeout as sleep } from "node:timers/promises";
import type { Delivery, Relay } from "../../client/index.ts";
import { LARGEST_PAGE } from "../../client/listing.ts";
import type { Query } from "../../client/types.ts";
import { outlastOutages } from "../outages.ts";

const POLL_MS = 500;
/** A change is stamped before it commits, and nodes' clocks differ, so each poll looks back this far. */
const OVERLAP_MS = 5000;

/** Resolves once it is watching. Each later change is then yielded once, oldest first. */
export async function watchDeliveries(
  relay: Relay,
  filters: Query<"GET /public/v1/deliveries">,
): Promise<AsyncIterable<Delivery>> {
  /** The changes within the overlap that have been seen, each with its time. */
  const seen = new Map<string, number>();
  /** The least by which the server's clock is ahead of `performance.now()`. This machine's date may be wrong. */
  let lead = -Infinity;
  let after: number | undefined;

  async function poll(): Promise<Delivery[]> {
    const startedAt = performance.now();
    const updated_after = after === undefined ? undefined : new Date(after).toISOString();
    const found = await relay.deliveries.list({ ...filters, updated_after, limit: LARGEST_PAGE }).all();
    const changes = found.filter((delivery) => !seen.has(changeOf(delivery)));
    for (const delivery of changes) {
      seen.set(changeOf(delivery), timeOf(delivery));
      lead = Math.max(lead, timeOf(delivery) - performance.now());
    }
    if (seen.size > 0 || after !== undefined) after = Math.max(after ?? 0, startedAt + lead - OVERLAP_MS);
    for (const [change, time] of seen) if (time < Math.floor(after ?? 0)) seen.delete(change);
    return changes.reverse().sort((a, b) => timeOf(a) - timeOf(b));
  }

  const [newest] = (await relay.deliveries.list({ ...filters, limit: 1 })).data;
  if (newest) {
    lead = timeOf(newest) - performance.now();
    after = timeOf(newest) - OVERLAP_MS;
    await poll();
  }

  return (async function* () {
    for (;;) {
      await sleep(POLL_MS);
      yield* await outlastOutages(poll);
    }
  })();
}

function changeOf({ id, status, attempts, updated_at }: Delivery): string {
  return `${id} ${status} ${attempts} ${updated_at}`;
}

function timeOf(delivery: Delivery): number {
  return Date.parse(delivery.updated_at);
}
