import { CONTENDERS } from "../contenders.ts";
import { DATABASES } from "../databases.ts";
import { Load, RUN_MS } from "../load.ts";
import { scenario } from "../scenario.ts";

/** Room for 10,000 deliveries a second in the other contenders. Relay keeps its defaults. */
const CONCURRENCY = 2000;

export const slow = scenario({
  title: "Receivers that take 200 ms",
  columns: { rate: "Deliveries/s" },
  contenders: CONTENDERS,
  usual: DATABASES,
  async measure(run) {
    const load = await Load.fresh(run, { delayMs: 200, env: { BENCH_CONCURRENCY: `${CONCURRENCY}` } });
    return { rate: await load.rate({ ms: run.bench.scaled(RUN_MS) }) };
  },
});
