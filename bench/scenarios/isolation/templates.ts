import { checkCount } from "../../customer.ts";
import { batchOf, eventWith } from "../../events.ts";
import { COSTLY, ISOLATED, setStage } from "../../isolation.ts";
import { scenario } from "../../scenario.ts";

/** With a few more, filling it would count as a large payload, and Relay would space the attempts out. */
const UNPACED_PLACEHOLDERS = 48;
/** With two more, as many as a template can have. Each has the deepest path, and together they nearly fill the longest template. */
const MOST_PLACEHOLDERS = 248;
const DEEPER = ".ab".repeat(15);
/** Data with this many is 0.9 MiB. Once as a value and once as text, it nearly fills the largest output. */
const MOST_KEYS = 94_000;
const EVENTS = 3;

const keyOf = (index: number) => `k${index.toString(36).padStart(4, "0")}`;

/** Each endpoint has a template of its own. */
function placeholdersOf(index: number, count: number, deeper = ""): string {
  return Array.from({ length: count }, (_, place) => `{{data.${keyOf(index + place)}${deeper}}}`).join("");
}

export const templates = scenario({
  ...ISOLATED,
  title: "Beside three events to 1,000 endpoints, each with a template of 48 placeholders",
  async measure(run) {
    const endpoints = run.bench.scaled(1000);
    const { costly, costlyArrivals, measure } = await setStage(run, {
      name: `${endpoints} endpoints with templates`,
      endpoints,
      fieldsOf: (index) => ({ template: { text: placeholdersOf(index, UNPACED_PLACEHOLDERS) } }),
    });
    return measure(async () => {
      for (let events = 1; events <= EVENTS; events++) {
        checkCount("deliveries", (await costly.publish(eventWith(COSTLY, "{}"))).deliveries, endpoints);
        await costlyArrivals(events * endpoints);
      }
    });
  },
});

export const largeOutput = scenario({
  ...ISOLATED,
  title: "Beside three events of 94,000 keys to 20 endpoints whose templates make 2 MiB of each",
  async measure(run) {
    const endpoints = run.bench.scaled(20);
    const { costly, costlyArrivals, measure } = await setStage(run, {
      name: `${endpoints} endpoints with the longest templates`,
      endpoints,
      fieldsOf: (index) => ({
        template: { value: "{{data}}", text: `{{data}}${placeholdersOf(index, MOST_PLACEHOLDERS, DEEPER)}` },
      }),
    });
    // Published under a pause, so that what is timed is the filling and not the reading of dense data.
    const setPaused = (paused: boolean) =>
      costly.call(200, "PUT", `/admin/v1/accounts/${COSTLY}`, { body: { paused } });
    await setPaused(true);
    const data = `{${Array.from({ length: MOST_KEYS }, (_, index) => `"${keyOf(index)}":0`)}}`;
    const body = batchOf(Array.from({ length: EVENTS }, () => eventWith(COSTLY, data)));
    checkCount("deliveries", await costly.publishBatch(body), EVENTS * endpoints);
    return measure(async () => {
      await setPaused(false);
      await costlyArrivals(EVENTS * endpoints);
    });
  },
});
