import { DATABASES } from "../databases.ts";
import { taggedEvent } from "../events.ts";
import { Load, RUN_MS } from "../load.ts";
import { scenario } from "../scenario.ts";

export const tagged = scenario({
  title: "Single publishes with three tags",
  columns: { rate: "Deliveries/s" },
  contenders: DATABASES,
  async measure(run) {
    const load = await Load.fresh(run, { secure: true, eventOf: taggedEvent });
    return { rate: await load.rate({ ms: run.bench.scaled(RUN_MS) }) };
  },
});
