import { CONTENDERS } from "../contenders.ts";
import { DATABASES } from "../databases.ts";
import { Load, RUN_MS } from "../load.ts";
import { scenario } from "../scenario.ts";

export const plain = scenario({
  title: "Single publishes, over plain HTTP to one host",
  columns: { rate: "Deliveries/s" },
  contenders: CONTENDERS,
  usual: ["forwarder", ...DATABASES, "bullmq"],
  async measure(run) {
    const load = await Load.fresh(run);
    return { rate: await load.rate({ ms: run.bench.scaled(RUN_MS) }) };
  },
});
