import { DATABASES } from "../databases.ts";
import { Load, RUN_MS } from "../load.ts";
import { besideNoise, FULL_BACKLOG, HEALTHY } from "../noise.ts";
import { scenario } from "../scenario.ts";
import { scoped } from "../scope.ts";

export const neighbour = scenario({
  title: "A healthy account beside 1,000 hanging endpoints and a million due deliveries",
  columns: { quiet: "Quiet p99, ms", noisy: "Noisy p99, ms", timeouts: "Timeouts meanwhile" },
  contenders: DATABASES,
  async measure(run) {
    const quiet = await scoped(async (defer) => {
      const load = await Load.fresh({ ...run, defer }, HEALTHY);
      return load.latency(run.bench.scaled(RUN_MS));
    });
    const { p99, timeouts } = await besideNoise(run, FULL_BACKLOG);
    return { quiet: quiet.p99, noisy: p99, timeouts };
  },
});
