import { eventWith } from "../../events.ts";
import { COSTLY, ISOLATED, setStage } from "../../isolation.ts";
import { scenario } from "../../scenario.ts";

const TYPE = "report.filed";

export const largeSchema = scenario({
  ...ISOLATED,
  title: "Beside the saving of an enforced schema of 7,200 properties",
  async measure(run) {
    const { costly, costlyArrivals, measure } = await setStage(run, { name: "one endpoint", endpoints: 1 });
    const names = Array.from({ length: run.bench.scaled(7200) }, (_, index) => `field_${index}`);
    const properties = Object.fromEntries(names.map((name) => [name, { type: "string", maxLength: 100 }]));
    const body = JSON.stringify({ enforce_schema: true, schema: { type: "object", properties } });
    const withLast = (value: unknown) =>
      eventWith(COSTLY, JSON.stringify({ [`${names.at(-1)}`]: value }), TYPE);

    return measure(async () => {
      await costly.call(200, "PUT", `/admin/v1/event_types/${TYPE}`, { body });
      // These show that it is enforced, and bring on any compiling that was left for the first publish.
      await costly.call(400, "POST", "/admin/v1/events", { body: withLast(0) });
      await costly.publish(withLast("text"));
      await costlyArrivals(1);
    });
  },
});
