import { CONTENDERS } from "../contenders.ts";
import { Load, RUN_MS } from "../load.ts";
import { scenario } from "../scenario.ts";

export const latency = scenario({
  title: "From publish to arrival, at 500 a second",
  columns: { p50: "p50, ms", p99: "p99, ms" },
  contenders: CONTENDERS,
  async measure(run) {
    const load = await Load.fresh(run, { secure: true });
    return load.latency(run.bench.scaled(RUN_MS));
  },
});
