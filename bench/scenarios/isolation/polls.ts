import { LIMITS } from "../../../src/rules/limits.ts";
import { checkCount } from "../../customer.ts";
import type { DatabaseName } from "../../databases.ts";
import { batchOf, event, eventWith } from "../../events.ts";
import { COSTLY, costlyRows, ISOLATED, setStage } from "../../isolation.ts";
import { pollEndpointsOf, pollFields } from "../../poll-endpoints.ts";
import { forkProgram } from "../../processes.ts";
import { type Run, scenario } from "../../scenario.ts";

const FAN_OUTS = 2;
const PAGES = 3;
/** The largest page is one event of the largest size. */
const PAGE_FILLER = `"${"x".repeat(LIMITS.dataBytes - 2)}"`;

async function withPollers(run: Run<DatabaseName>, endpoints: number) {
  const stage = await setStage(run, { name: `${endpoints} poll endpoints`, endpoints, fieldsOf: pollFields });
  const { relay, database, costly } = stage;
  const orders = JSON.stringify(await pollEndpointsOf(database, COSTLY));
  const pollers = forkProgram(run.defer, "costly-pollers.ts", [relay.url]);
  await pollers.greeting;
  return {
    ...stage,
    startPolling: () => pollers.ask(orders),
    /** Ends when this many deliveries have been collected and acknowledged. */
    async acknowledged(count: number) {
      await costly.waitUntil(20, async () => (await pollers.ask("count")) >= count);
      await costly.waitUntil(100, async () => (await costlyRows(database, "queue")) === 0);
      checkCount("events collected", await pollers.ask("count"), count);
    },
  };
}

export const polls = scenario({
  ...ISOLATED,
  title: "Beside polls that arrive together at 1,000 endpoints, and collect and acknowledge two events",
  async measure(run) {
    const endpoints = run.bench.scaled(1000);
    const { costly, startPolling, acknowledged, measure } = await withPollers(run, endpoints);
    return measure(async () => {
      await startPolling();
      // The poll that acknowledges one event goes on to wait, so the next wakes them all.
      for (let events = 1; events <= FAN_OUTS; events++) {
        checkCount("deliveries", (await costly.publish(event(COSTLY, events))).deliveries, endpoints);
        await acknowledged(events * endpoints);
      }
    });
  },
});

export const pollPages = scenario({
  ...ISOLATED,
  title: "Beside 100 pollers that each collect and acknowledge three events of 1 MiB",
  async measure(run) {
    const endpoints = run.bench.scaled(100);
    const { costly, startPolling, acknowledged, measure } = await withPollers(run, endpoints);
    const backlog = batchOf(Array.from({ length: PAGES }, () => eventWith(COSTLY, PAGE_FILLER)));
    checkCount("deliveries", await costly.publishBatch(backlog), PAGES * endpoints);
    return measure(async () => {
      await startPolling();
      await acknowledged(PAGES * endpoints);
    });
  },
});
