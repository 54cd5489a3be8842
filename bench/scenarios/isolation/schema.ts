import { eventWith } from "../../events.ts";
import { COSTLY, ISOLATED, setStage } from "../../isolation.ts";
import { scenario } from "../../scenario.ts";

const TYPE = "report.filed";
/** The properties are in sections, because Relay refuses an object that has thousands side by side. */
const FIELDS_PER_SECTION = 100;

function objectOf(count: number, prefix: string, schemaOf: (index: number) => object) {
  const properties = Array.from({ length: count }, (_, index) => [`${prefix}_${index}`, schemaOf(index)]);
  return { type: "object", properties: Object.fromEntries(properties) };
}

/** Distinct patterns are what is dear to compile. With one for every property, the schema would be refused. */
function field(section: number, index: number) {
  return {
    type: "string",
    maxLength: 100,
    ...(index % 2 === 1 && { pattern: `^${section}-${index}-[a-z]+$` }),
  };
}

export const largeSchema = scenario({
  ...ISOLATED,
  title: "Beside the saving of an enforced schema of 7,200 properties",
  async measure(run) {
    const { costly, costlyArrivals, measure } = await setStage(run, { name: "one endpoint", endpoints: 1 });
    const sections = run.bench.scaled(7200 / FIELDS_PER_SECTION);
    const schema = objectOf(sections, "section", (section) =>
      objectOf(FIELDS_PER_SECTION, "field", (index) => field(section, index)),
    );
    const body = JSON.stringify({ enforce_schema: true, schema });
    const holding = (value: unknown) =>
      eventWith(COSTLY, JSON.stringify({ [`section_${sections - 1}`]: { field_0: value } }), TYPE);

    return measure(async () => {
      await costly.call(200, "PUT", `/admin/v1/event_types/${TYPE}`, { body });
      // These show that it is enforced, and bring on any compiling that was left for the first publish.
      await costly.call(400, "POST", "/admin/v1/events", { body: holding(0) });
      await costly.publish(holding("text"));
      await costlyArrivals(1);
    });
  },
});
