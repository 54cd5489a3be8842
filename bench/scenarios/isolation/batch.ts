import { checkCount } from "../../customer.ts";
import { batchOf, event } from "../../events.ts";
import { COSTLY, ISOLATED, setStage } from "../../isolation.ts";
import { scenario } from "../../scenario.ts";

const ENDPOINTS = 50;
/** Of the deliveries, watched as they are sent. Sending them all takes so long that the p99 would hide the commit. */
const WATCHED_SHARE = 0.1;

export const largestBatch = scenario({
  ...ISOLATED,
  title: "Beside a batch that makes 50,000 deliveries",
  async measure(run) {
    const events = run.bench.scaled(1000);
    const { costly, costlyArrivals, measure } = await setStage(run, {
      name: `${ENDPOINTS} endpoints for a batch`,
      endpoints: ENDPOINTS,
    });
    const body = batchOf(Array.from({ length: events }, (_, index) => event(COSTLY, index)));
    return measure(async () => {
      checkCount("deliveries", await costly.publishBatch(body), events * ENDPOINTS);
      await costlyArrivals(events * ENDPOINTS * WATCHED_SHARE);
    });
  },
});
