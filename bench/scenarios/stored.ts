import { DAY } from "../../src/rules/duration.ts";
import { PURGE_LAG_MS } from "../../src/upkeep/purge.ts";
import { startRelay } from "../contenders.ts";
import { DATABASES, type DatabaseName } from "../databases.ts";
import { ACCOUNTS, createEndpoints } from "../endpoints.ts";
import { Load, RUN_MS } from "../load.ts";
import { type Run, scenario } from "../scenario.ts";
import { scoped } from "../scope.ts";
import { delivered, purgedSoFar, seeded } from "../seeds.ts";

const SINCE = Date.now() - DAY;
/** History expires as fast as it was written: about what Relay delivers on two cores. */
const WRITTEN_PER_SECOND = 4000;

export const stored = scenario({
  title: "Single publishes over a stored history",
  columns: {
    small: "300,000 stored, deliveries/s",
    large: "3 million stored and purging, deliveries/s",
    purged: "Purged meanwhile",
  },
  contenders: DATABASES,
  async measure(run) {
    const small = await scoped((defer) => overHistory({ ...run, defer }, 300_000, { expiring: false }));
    const large = await overHistory(run, 3_000_000, { expiring: true });
    if (!(large.purged > 0)) throw new Error("The purge deleted nothing while the rate was measured");
    return { small: small.rate, large: large.rate, purged: large.purged };
  },
});

async function overHistory(run: Run<DatabaseName>, size: number, { expiring }: { expiring: boolean }) {
  const count = run.bench.scaled(size);
  const perSecond = run.bench.scaled(WRITTEN_PER_SECOND);
  const { database, receiver } = await seeded(run, {
    name: `${count} finished deliveries`,
    create: (relay, { url }) => createEndpoints(relay, url, ACCOUNTS),
    statements: delivered({ accounts: "%", count, since: SINCE, perSecond }),
  });
  // With this retention the oldest delivery is ready for the purge just as Relay starts.
  const env = expiring ? { RELAY_RETENTION: `${Date.now() - SINCE - PURGE_LAG_MS}ms` } : {};
  const load = await Load.warm(run, await startRelay(run, database, env), receiver);

  const before = await purgedSoFar(database);
  // Never scaled: the purge wakes every 5 s, and the run must hold one whole turn of it.
  const rate = await load.rate({ ms: RUN_MS });
  return { rate, purged: (await purgedSoFar(database)) - before };
}
