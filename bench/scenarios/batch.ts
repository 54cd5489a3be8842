import { CONTENDERS } from "../contenders.ts";
import { Load } from "../load.ts";
import { scenario } from "../scenario.ts";

/** A count, not a time: batches can be accepted much faster than they are delivered. */
const EVENTS = 30_000;

export const batch = scenario({
  title: "Batches of 100",
  columns: { rate: "Deliveries/s" },
  contenders: CONTENDERS,
  async measure(run) {
    const load = await Load.fresh(run, { secure: true, batch: 100, connections: 8 });
    return { rate: await load.rate({ events: run.bench.scaled(EVENTS) }) };
  },
});
