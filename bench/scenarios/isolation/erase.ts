import { checkCount } from "../../customer.ts";
import { event } from "../../events.ts";
import { COSTLY, costlyRows, ISOLATED, setStage } from "../../isolation.ts";
import { scenario } from "../../scenario.ts";
import { onTimetable } from "../../timetable.ts";

/** Events a second to the account that is erased. Each makes a delivery for every endpoint that is left. */
const COSTLY_RATE = 5;

export const erasure = scenario({
  ...ISOLATED,
  title: "Beside the erasure of an account of 1,000 endpoints that is being published to",
  async measure(run) {
    const endpoints = run.bench.scaled(1000);
    const { database, costly, measure } = await setStage(run, {
      name: `${endpoints} endpoints to erase`,
      endpoints,
    });
    const publish = () => costly.publish(event(COSTLY, 0));

    async function erase(eventId: string): Promise<void> {
      await costly.call(204, "DELETE", `/admin/v1/accounts/${COSTLY}`);
      // The API may hide what is still being deleted, so the tables are asked.
      await costly.waitUntil(200, async () => (await costlyRows(database, "endpoints")) === 0);
      await costly.waitUntil(
        200,
        async () => (await costlyRows(database, "events", `id = '${eventId}'`)) === 0,
      );
    }

    return measure(async () => {
      const { id, deliveries } = await publish();
      checkCount("deliveries", deliveries, endpoints);
      const erasing = erase(id);
      await Promise.all([erasing, onTimetable(COSTLY_RATE, erasing, publish)]);
    });
  },
});
