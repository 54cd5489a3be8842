// Uses that are costly by their bytes, and not by their rows.
import { LIMITS } from "../../../src/rules/limits.ts";
import type { Endpoint, Page } from "../../../test/support/api.ts";
import { atOnce, checkCount } from "../../customer.ts";
import { batchOf, eventWith } from "../../events.ts";
import { COSTLY, ISOLATED, setStage } from "../../isolation.ts";
import { scenario } from "../../scenario.ts";

/** Nine events of the largest size nearly fill a batch. */
const PER_BATCH = 9;
const LARGEST_DATA = `"${"x".repeat(LIMITS.dataBytes - 2)}"`;
const largestEvents = () => batchOf(Array.from({ length: PER_BATCH }, () => eventWith(COSTLY, LARGEST_DATA)));

export const largeEvents = scenario({
  ...ISOLATED,
  title: "Beside 45 events of 1 MiB, to 10 endpoints",
  async measure(run) {
    const [batches, endpoints] = [run.bench.scaled(5), 10];
    const { costly, costlyArrivals, measure } = await setStage(run, { name: "ten endpoints", endpoints });
    // Encoded now, since this process also times the bystander.
    const bodies = Array.from({ length: batches }, () => Buffer.from(largestEvents()));
    return measure(async () => {
      for (const body of bodies)
        checkCount("deliveries", await costly.publishBatch(body), PER_BATCH * endpoints);
      await costlyArrivals(batches * PER_BATCH * endpoints);
    });
  },
});

export const largePages = scenario({
  ...ISOLATED,
  title: "Beside 100 reads at once of a page of the largest events",
  async measure(run) {
    const { costly, costlyArrivals, measure } = await setStage(run, { name: "one endpoint", endpoints: 1 });
    await costly.publishBatch(largestEvents());
    await costlyArrivals(PER_BATCH);
    const key = await costly.createKey("*");
    return measure(() =>
      atOnce(run.bench.scaled(100), async () => {
        const page = await costly.call<Page<unknown>>(200, "GET", "/public/v1/events", { key });
        checkCount("events in a page", page.data.length, 1);
      }),
    );
  },
});

export const largeEdits = scenario({
  ...ISOLATED,
  title: "Beside 64 edits at once, each with 1,000 long event types and a filter of 2,500 numbers",
  async measure(run) {
    const endpoints = run.bench.scaled(64);
    const { costly, measure } = await setStage(run, { name: `${endpoints} endpoints to edit`, endpoints });
    const { data } = await costly.call<Page<Endpoint>>(200, "GET", "/public/v1/webhook_endpoints?limit=250");
    const body = JSON.stringify({
      event_types: Array.from({ length: 1000 }, (_, index) => `${index}`.padEnd(200, "x")),
      filter: { customer: { in: Array.from({ length: 2500 }, (_, index) => 10_000 + index) } },
    });
    return measure(() =>
      atOnce(endpoints, (index) =>
        costly.call(200, "PATCH", `/public/v1/webhook_endpoints/${data[index]?.id}`, { body }),
      ),
    );
  },
});
