import { CONTENDERS } from "../contenders.ts";
import { Load, RUN_MS } from "../load.ts";
import { scenario } from "../scenario.ts";

export const single = scenario({
  title: "Single publishes",
  columns: { rate: "Deliveries/s" },
  contenders: CONTENDERS,
  async measure(run) {
    const load = await Load.fresh(run, { secure: true });
    return { rate: await load.rate({ ms: run.bench.scaled(RUN_MS) }) };
  },
});
