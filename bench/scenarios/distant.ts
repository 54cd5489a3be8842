import { emptyDatabase } from "../databases.ts";
import { away, NEXT_REGION_MS } from "../distance.ts";
import { Load, RUN_MS } from "../load.ts";
import { scenario } from "../scenario.ts";
import { scoped } from "../scope.ts";

/** Each waits for its answer, so fewer would measure the round trip and not Relay. */
const PUBLISHERS = 256;

export const distant = scenario({
  title: "Single publishes by 256 publishers, with PostgreSQL at a distance",
  columns: { near: "Beside it, deliveries/s", far: "10 ms away, deliveries/s" },
  contenders: ["postgres"],
  async measure(run) {
    const { bench, contender } = run;
    const rate = (roundTripMs?: number) =>
      scoped(async (defer) => {
        const beside = await emptyDatabase(bench, contender, defer);
        const database = roundTripMs ? await away(bench, beside, roundTripMs) : beside;
        const load = await Load.over({ ...run, defer }, database, { connections: PUBLISHERS });
        return load.rate({ ms: bench.scaled(RUN_MS) });
      });
    return { near: await rate(), far: await rate(NEXT_REGION_MS) };
  },
});
