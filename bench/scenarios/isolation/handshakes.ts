import { checkCount } from "../../customer.ts";
import { event } from "../../events.ts";
import { COSTLY, ISOLATED, setStage } from "../../isolation.ts";
import { scenario } from "../../scenario.ts";

export const handshakes = scenario({
  ...ISOLATED,
  title: "Beside one event to 1,000 hosts that are not connected yet",
  async measure(run) {
    const endpoints = run.bench.scaled(1000);
    const { costly, costlyArrivals, measure } = await setStage(run, {
      name: `${endpoints} hosts`,
      endpoints,
      secure: true,
    });
    return measure(async () => {
      checkCount("deliveries", (await costly.publish(event(COSTLY, 0))).deliveries, endpoints);
      await costlyArrivals(endpoints);
    });
  },
});
