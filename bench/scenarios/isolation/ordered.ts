import { checkCount } from "../../customer.ts";
import { NEXT_ZONE_MS } from "../../distance.ts";
import { event } from "../../events.ts";
import { COSTLY, ISOLATED, setStage } from "../../isolation.ts";
import { scenario } from "../../scenario.ts";

export const orderedFanOut = scenario({
  ...ISOLATED,
  title: "Beside one event to 1,000 ordered endpoints, PostgreSQL 2 ms away",
  async measure(run) {
    const endpoints = run.bench.scaled(1000);
    const { costly, costlyArrivals, measure } = await setStage(run, {
      name: `${endpoints} ordered endpoints`,
      endpoints,
      fieldsOf: () => ({ ordered: true }),
      roundTripMs: NEXT_ZONE_MS,
    });
    return measure(async () => {
      checkCount("deliveries", (await costly.publish(event(COSTLY, 0))).deliveries, endpoints);
      await costlyArrivals(endpoints);
    });
  },
});
