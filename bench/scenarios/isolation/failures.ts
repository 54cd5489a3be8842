import { checkCount } from "../../customer.ts";
import { NEXT_ZONE_MS } from "../../distance.ts";
import { event } from "../../events.ts";
import { COSTLY, costlyRows, ISOLATED, setStage } from "../../isolation.ts";
import { scenario } from "../../scenario.ts";

/** `recorded` holds for the row of an endpoint whose failure Relay has dealt with. */
function answering(status: number, recorded: string) {
  return scenario({
    ...ISOLATED,
    title: `Beside 1,000 endpoints that answer ${status} together, PostgreSQL 2 ms away`,
    async measure(run) {
      const endpoints = run.bench.scaled(1000);
      const { database, costly, costlyArrivals, measure } = await setStage(run, {
        name: `${endpoints} endpoints that answer ${status}`,
        endpoints,
        status,
        roundTripMs: NEXT_ZONE_MS,
      });
      return measure(async () => {
        checkCount("deliveries", (await costly.publish(event(COSTLY, 0))).deliveries, endpoints);
        await costlyArrivals(endpoints);
        await costly.waitUntil(
          200,
          async () => (await costlyRows(database, "endpoints", recorded)) === endpoints,
        );
      });
    },
  });
}

export const gone = answering(410, "disabled_reason = 'gone'");
export const failing = answering(500, "failing_since is not null");
