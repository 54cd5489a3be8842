import { DATABASES } from "../databases.ts";
import { Load } from "../load.ts";
import { scenario } from "../scenario.ts";

export const hosts = scenario({
  title: "One event to each of 10,000 hosts",
  columns: { rate: "Deliveries/s", kept: "Connections kept", memory: "Peak memory, MB" },
  contenders: DATABASES,
  async measure(run) {
    const load = await Load.fresh(run, { secure: true });
    const accounts = await load.addAccounts(run.bench.scaled(10_000));
    const rate = await load.rate({ events: accounts.length }, accounts);
    return { rate, kept: load.receiver.connections.open, memory: load.system.peakMegabytes() };
  },
});
