import { DAY, HOUR } from "../../../src/rules/duration.ts";
import type { Endpoint, Page } from "../../../test/support/api.ts";
import { checkCount } from "../../customer.ts";
import { event } from "../../events.ts";
import { COSTLY, ISOLATED, setStage } from "../../isolation.ts";
import { scenario } from "../../scenario.ts";
import { retrying } from "../../seeds.ts";

/** A customer can switch as often as it likes, so a cost that is only put off must show too. */
const SWITCHES = 3;

export const unordering = scenario({
  ...ISOLATED,
  title: "Beside `ordered` being switched off over 200,000 waiting retries",
  async measure(run) {
    const count = run.bench.scaled(200_000);
    const { costly, costlyArrivals, measure } = await setStage(run, {
      name: `${count} waiting retries`,
      endpoints: 1,
      statements: retrying(
        { accounts: COSTLY, count, since: Date.now() - HOUR, perSecond: 1000 },
        Date.now() + DAY,
      ),
    });
    const { pending } = await costly.call<{ pending: number }>(200, "GET", "/public/v1/stats");
    checkCount("waiting retries", pending, count);
    const { data } = await costly.call<Page<Endpoint>>(200, "GET", "/public/v1/webhook_endpoints");
    const setOrdered = (ordered: boolean) =>
      costly.call(200, "PATCH", `/public/v1/webhook_endpoints/${data[0]?.id}`, { body: { ordered } });

    return measure(async () => {
      for (let done = 0; done < SWITCHES; done++) {
        await setOrdered(true);
        // This event waits behind all the retries, so its arrival shows that the switch has taken effect.
        await costly.publish(event(COSTLY, done));
        await setOrdered(false);
        await costlyArrivals(done + 1);
      }
    });
  },
});
