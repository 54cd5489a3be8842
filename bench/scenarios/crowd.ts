import { HOUR } from "../../src/rules/duration.ts";
import { startRelay } from "../contenders.ts";
import { DATABASES, type DatabaseName } from "../databases.ts";
import { accountsNamed, createEndpoints } from "../endpoints.ts";
import { type Run, scenario } from "../scenario.ts";
import { scoped } from "../scope.ts";
import { backlog, seeded } from "../seeds.ts";
import { percentile } from "../statistics.ts";

const SMALL_HEAP = { NODE_OPTIONS: "--max-old-space-size=256" };

export const crowd = scenario({
  title: "Draining endpoints that are all due at once, with a heap of 256 MB",
  columns: { tenth: "10,000 endpoints, s", full: "100,000 endpoints, s" },
  contenders: DATABASES,
  endless: "Relay died",
  async measure(run) {
    const tenth = await scoped((defer) => secondsToDrain({ ...run, defer }, 10_000));
    return { tenth, full: await secondsToDrain(run, 100_000) };
  },
});

async function secondsToDrain(run: Run<DatabaseName>, size: number): Promise<number> {
  const count = run.bench.scaled(size);
  const { database, receiver } = await seeded(run, {
    name: `${count} due endpoints`,
    create: (relay, { url }) => createEndpoints(relay, url, accountsNamed("crowd", count)),
    statements: backlog({ accounts: "%", count, since: Date.now() - HOUR, perSecond: 1000 }),
  });
  const relay = await startRelay(run, database, SMALL_HEAP);
  const start = performance.now();
  try {
    return (percentile(await receiver.arrivals(0, count), 100) - start) / 1000;
  } catch (error) {
    // Running out of memory is what this scenario looks for, so it is a result and not a broken run.
    if (relay.hasExited()) return Infinity;
    throw error;
  }
}
