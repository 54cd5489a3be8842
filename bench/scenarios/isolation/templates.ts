import { checkCount } from "../../customer.ts";
import type { DatabaseName } from "../../databases.ts";
import { batchOf, eventWith } from "../../events.ts";
import { COSTLY, ISOLATED, setStage } from "../../isolation.ts";
import { type Run, scenario } from "../../scenario.ts";

/** With two more, as many as a template can have. Each has the deepest path, and together they nearly fill the longest template. */
const PLACEHOLDERS = 248;
const DEEPER = ".ab".repeat(15);
/** Data with this many is 0.9 MiB. Once as a value and once as text, it nearly fills the largest output. */
const MOST_KEYS = 94_000;

const keyOf = (index: number) => `k${index.toString(36).padStart(4, "0")}`;

function denseData(keys: number): string {
  return `{${Array.from({ length: keys }, (_, index) => `"${keyOf(index)}":0`)}}`;
}

/** Each endpoint has a template of its own. */
function templateOf(index: number): object {
  const placeholders = Array.from(
    { length: PLACEHOLDERS },
    (_, place) => `{{data.${keyOf(index + place)}${DEEPER}}}`,
  );
  return { value: "{{data}}", text: `{{data}}${placeholders.join("")}` };
}

async function fill(run: Run<DatabaseName>, endpoints: number, events: number, keys: number) {
  const { costly, costlyArrivals, measure } = await setStage(run, {
    name: `${endpoints} endpoints with long templates`,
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
  title: "Beside three tiny events to 1,000 endpoints, each with a template of 250 placeholders",
  // With more data Relay would expect large bodies, and space the attempts out.
  measure: (run) => fill(run, run.bench.scaled(1000), 3, 1),
});

export const largeOutput = scenario({
  ...ISOLATED,
  title: "Beside nine events of 94,000 keys to 20 endpoints whose templates make 2 MiB of each",
  measure: (run) => fill(run, run.bench.scaled(20), 9, MOST_KEYS),
});
