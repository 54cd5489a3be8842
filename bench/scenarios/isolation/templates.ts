import { checkCount } from "../../customer.ts";
import type { DatabaseName } from "../../databases.ts";
import { batchOf, eventWith } from "../../events.ts";
import { COSTLY, ISOLATED, setStage } from "../../isolation.ts";
import { type Run, scenario } from "../../scenario.ts";

/** With two more, as many as a template can have. Each has the deepest path, and together they nearly fill the longest template. */
const PLACEHOLDERS = 248;
const DEEPER = ".ab".repeat(15);
/** With a few more, filling it would count as a large payload, and Relay would space the attempts out. */
const UNPACED_PLACEHOLDERS = 48;
/** Data with this many is 0.9 MiB. Once as a value and once as text, it nearly fills the largest output. */
const MOST_KEYS = 94_000;

const keyOf = (index: number) => `k${index.toString(36).padStart(4, "0")}`;

function denseData(keys: number): string {
  return `{${Array.from({ length: keys }, (_, index) => `"${keyOf(index)}":0`)}}`;
}

/** Each endpoint has a template of its own. */
function placeholdersOf(index: number, count: number, deeper = ""): string {
  return Array.from({ length: count }, (_, place) => `{{data.${keyOf(index + place)}${deeper}}}`).join("");
}

const unpaced = (index: number) => ({ text: placeholdersOf(index, UNPACED_PLACEHOLDERS) });

const longest = (index: number) => ({
  value: "{{data}}",
  text: `{{data}}${placeholdersOf(index, PLACEHOLDERS, DEEPER)}`,
});

interface Filling {
  endpoints: number;
  templateOf(index: number): object;
  events: number;
  keys: number;
}

async function fill(run: Run<DatabaseName>, { endpoints, templateOf, events, keys }: Filling) {
  const { costly, costlyArrivals, measure } = await setStage(run, {
    name: `${endpoints} endpoints with ${templateOf.name} templates`,
    endpoints,
    fieldsOf: (index) => ({ template: templateOf(index) }),
  });
  // Published under a pause, so that what is timed is the filling and not the reading of dense data.
  const setPaused = (paused: boolean) =>
    costly.call(200, "PUT", `/admin/v1/accounts/${COSTLY}`, { body: { paused } });
  await setPaused(true);
  const data = denseData(keys);
  const body = batchOf(Array.from({ length: events }, () => eventWith(COSTLY, data)));
  checkCount("deliveries", await costly.publishBatch(body), events * endpoints);
  return measure(async () => {
    await setPaused(false);
    await costlyArrivals(events * endpoints);
  });
}

export const templates = scenario({
  ...ISOLATED,
  title: "Beside three tiny events to 1,000 endpoints, each with a template of 48 placeholders",
  measure: (run) => fill(run, { endpoints: run.bench.scaled(1000), templateOf: unpaced, events: 3, keys: 1 }),
});

export const largeOutput = scenario({
  ...ISOLATED,
  title: "Beside four events of 94,000 keys to 20 endpoints whose templates make 2 MiB of each",
  measure: (run) =>
    fill(run, { endpoints: run.bench.scaled(20), templateOf: longest, events: 4, keys: MOST_KEYS }),
});
