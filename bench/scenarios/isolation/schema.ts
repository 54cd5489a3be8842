import { eventWith } from "../../events.ts";
import { COSTLY, ISOLATED, setStage } from "../../isolation.ts";
import { scenario } from "../../scenario.ts";

const TYPE = "report.filed";

/** Distinct patterns are what is dear to compile. */
function field(index: number) {
  return { type: "string", maxLength: 100, ...(index % 2 === 1 && { pattern: `^${index}-[a-z]+$` }) };
}

export const largeSchema = scenario({
  ...ISOLATED,
  title: "Beside the saving of an enforced schema of 7,200 properties",
  async measure(run) {
    const { costly, costlyArrivals, measure } = await setStage(run, { name: "one endpoint", endpoints: 1 });
    const fields = Array.from({ length: run.bench.scaled(7200) }, (_, index) => [
      `field_${index}`,
      field(index),
    ]);
    const schema = { type: "object", properties: Object.fromEntries(fields) };
    const body = JSON.stringify({ enforce_schema: true, schema });
    const holding = (value: unknown) => eventWith(COSTLY, JSON.stringify({ field_0: value }), TYPE);

    return measure(async () => {
      await costly.call(200, "PUT", `/admin/v1/event_types/${TYPE}`, { body });
      // These show that it is enforced, and bring on any compiling that was left for the first publish.
      await costly.call(400, "POST", "/admin/v1/events", { body: holding(0) });
      await costly.publish(holding("text"));
      await costlyArrivals(1);
    });
  },
});
