import { DATABASES, emptyDatabase } from "../databases.ts";
import { away, NEXT_ZONE_MS } from "../distance.ts";
import { Load, RUN_MS } from "../load.ts";
import { scenario } from "../scenario.ts";
import { scoped } from "../scope.ts";

export const ordered = scenario({
  title: "Ordered endpoints, with PostgreSQL 2 ms away",
  columns: { unordered: "Unordered, deliveries/s", ordered: "Ordered, deliveries/s" },
  contenders: DATABASES,
  async measure(run) {
    const { bench, contender } = run;
    const rate = (endpoints: { ordered: boolean }) =>
      scoped(async (defer) => {
        const database = await away(bench, await emptyDatabase(bench, contender, defer), NEXT_ZONE_MS);
        const load = await Load.over({ ...run, defer }, database, endpoints);
        return load.rate({ ms: bench.scaled(RUN_MS) });
      });
    return { unordered: await rate({ ordered: false }), ordered: await rate({ ordered: true }) };
  },
});
