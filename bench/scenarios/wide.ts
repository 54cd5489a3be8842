import { startRelay } from "../contenders.ts";
import { DATABASES } from "../databases.ts";
import { ACCOUNTS, accountsNamed, createEndpoints } from "../endpoints.ts";
import { Load } from "../load.ts";
import { scenario } from "../scenario.ts";
import { seeded } from "../seeds.ts";

export const wide = scenario({
  title: "10,000 endpoints with one event each",
  columns: { rate: "Deliveries/s" },
  contenders: DATABASES,
  async measure(run) {
    const accounts = accountsNamed("wide", run.bench.scaled(10_000));
    const { database, receiver } = await seeded(run, {
      name: `${accounts.length} endpoints`,
      create: (relay, { url }) => createEndpoints(relay, url, [...ACCOUNTS, ...accounts]),
    });
    // The warm-up goes to the usual accounts, so this process has never met the measured ones.
    const load = await Load.warm(run, await startRelay(run, database), receiver);
    return { rate: await load.rate({ events: accounts.length }, accounts) };
  },
});
