import { HOUR } from "../src/rules/duration.ts";
import type { Bench } from "./bench.ts";
import { startRelay } from "./contenders.ts";
import type { DatabaseName } from "./databases.ts";
import { createEndpoints } from "./endpoints.ts";
import { Load } from "./load.ts";
import { forkServer } from "./processes.ts";
import type { Run } from "./scenario.ts";
import { scoped } from "./scope.ts";
import { backlog, seeded } from "./seeds.ts";

export const FULL_BACKLOG = 1_000_000;
const HANGING_ENDPOINTS = 1000;
/** The first attempts time out 15 s after the start. Never scaled, since that timeout is not. */
const WATCH_MS = 17_000;

/** The account whose latency is measured, with its one endpoint. */
export const HEALTHY = { accounts: ["healthy"] };

/**
 * Measures the healthy account while another's due deliveries all hang. Scenarios that ask for the same
 * size in the same round share one run.
 */
export function besideNoise({ bench, contender, round }: Run<DatabaseName>, size: number) {
  const count = bench.scaled(size);
  return bench.once(`noise of ${size} on ${contender}, round ${round}`, () =>
    scoped(async (defer) => {
      const run = { bench, contender, round, defer };
      const hanging = await hangingReceiver(bench);
      const { database, receiver } = await seeded(run, {
        name: `${count} deliveries that hang`,
        async create(relay, { url }) {
          await createEndpoints(relay, url, HEALTHY.accounts);
          await createEndpoints(relay, hanging.url, ["noisy"], bench.scaled(HANGING_ENDPOINTS));
        },
        statements: backlog({ accounts: "noisy", count, since: Date.now() - HOUR, perSecond: 1000 }),
      });
      const relay = await startRelay(run, database);
      const load = await Load.warm(run, relay, receiver, HEALTHY);

      const before = await hanging.abandoned();
      const { p99 } = await load.latency(WATCH_MS);
      const timeouts = (await hanging.abandoned()) - before;
      if (timeouts === 0) throw new Error("No attempt timed out while latency was measured");
      return { p99, timeouts, megabytes: relay.peakMegabytes() };
    }),
  );
}

export async function hangingReceiver(bench: Bench) {
  const { port, ask } = await bench.once("the hanging receiver", () =>
    forkServer(bench.defer, "hanging-receiver.ts"),
  );
  return { url: `http://127.0.0.1:${port}`, abandoned: () => ask("count") };
}
