import { systemClock } from "../../src/runtime/clock.ts";
import type { Environment } from "../../src/settings/settings.ts";
import { ACCOUNT } from "../support/api.ts";
import type { RelayNode } from "../support/node.ts";
import type { Receiver } from "../support/receiver.ts";
import { startRelay } from "../support/relay.ts";
import { createStorage, type Storage } from "../support/storage.ts";

/** Longer than any test, so that no lane changes hands by a lease running out. */
const LEASE_MS = 600_000;

export function startNode(storage: Storage, env?: Environment) {
  return startRelay({ storage, env, clock: systemClock, leaseMs: LEASE_MS });
}

export async function createPostgres(): Promise<Storage & { url: string }> {
  const storage = await createStorage("postgres");
  if (!("RELAY_DATABASE_URL" in storage.env)) throw new Error("The storage has no URL");
  return { ...storage, url: storage.env.RELAY_DATABASE_URL };
}

export function publishBatch(node: RelayNode, size: number) {
  const events = Array.from({ length: size }, (_, data) => ({
    account: ACCOUNT,
    type: "invoice.paid",
    data,
  }));
  return node.request("POST", "/admin/v1/events/batch", { body: { events } });
}

/** The number of different deliveries among a receiver's requests. */
export function distinctArrivals({ requests }: Receiver): number {
  return new Set(requests.map(({ path, headers }) => `${path} ${headers["webhook-id"]}`)).size;
}
