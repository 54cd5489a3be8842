import { HOUR } from "../../src/rules/duration.ts";
import { startRelay } from "../contenders.ts";
import { DATABASES } from "../databases.ts";
import { ACCOUNTS, createEndpoints } from "../endpoints.ts";
import { scenario } from "../scenario.ts";
import { backlog, seeded } from "../seeds.ts";
import { percentile } from "../statistics.ts";

export const drain = scenario({
  title: "Draining a backlog of 30,000 after a start",
  columns: { rate: "Deliveries/s" },
  contenders: DATABASES,
  async measure(run) {
    const count = run.bench.scaled(30_000);
    const { database, receiver } = await seeded(run, {
      name: `${count} due deliveries`,
      create: (relay, { url }) => createEndpoints(relay, url, ACCOUNTS),
      statements: backlog({ accounts: "%", count, since: Date.now() - HOUR, perSecond: 1000 }),
    });
    await startRelay(run, database);
    const times = await receiver.arrivals(0, count);
    return { rate: (count * 1000) / (percentile(times, 100) - percentile(times, 0)) };
  },
});
