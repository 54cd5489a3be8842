import { CONTENDERS } from "../contenders.ts";
import { DATABASES } from "../databases.ts";
import { accountsNamed } from "../endpoints.ts";
import { Load } from "../load.ts";
import { scenario } from "../scenario.ts";

/** A count, not a time: events can be accepted much faster than their deliveries are made. */
const EVENTS = 3000;

export const fanOut = scenario({
  title: "Fan-out to 10 endpoints",
  columns: { rate: "Deliveries/s" },
  contenders: CONTENDERS,
  usual: DATABASES,
  async measure(run) {
    const load = await Load.fresh(run, { accounts: accountsNamed("account", 10), endpointsEach: 10 });
    return { rate: await load.rate({ events: run.bench.scaled(EVENTS) }) };
  },
});
