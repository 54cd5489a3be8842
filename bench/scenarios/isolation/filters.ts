import { randomUUID } from "node:crypto";
import pg from "pg";
import { checkCount } from "../../customer.ts";
import type { DatabaseName } from "../../databases.ts";
import { batchOf, dataOf, eventWith } from "../../events.ts";
import { BYSTANDER, BYSTANDER_RATE, COSTLY, ISOLATED, setStage } from "../../isolation.ts";
import { type Run, scenario } from "../../scenario.ts";
import { percentile } from "../../statistics.ts";
import { onTimetable } from "../../timetable.ts";

/** With five digits each, these nearly fill the longest filter that Relay takes. */
const NUMBERS = 2500;
const FIRST_WANTED = 10_000;
const FIRST_UNWANTED = 20_000;

/** Each endpoint has a filter of its own, whose last number alone matches an event: the one with the same index. */
function withFilters(run: Run<DatabaseName>, endpoints: number) {
  return setStage(run, {
    name: `${endpoints} endpoints with long filters`,
    endpoints,
    fieldsOf(index) {
      const unwanted = Array.from({ length: NUMBERS - 1 }, (_, place) => FIRST_UNWANTED + index + place);
      return { filter: { customer: { in: [...unwanted, FIRST_WANTED + index] } } };
    },
  });
}

function costlyData(events: number): string[] {
  return Array.from({ length: events }, (_, index) => `{"customer":${FIRST_WANTED + index}}`);
}

export const filteredBatch = scenario({
  ...ISOLATED,
  title: "Beside a batch of 1,000 events against 200 filters of 2,500 numbers",
  async measure(run) {
    const endpoints = run.bench.scaled(200);
    const { costly, costlyArrivals, measure } = await withFilters(run, endpoints);
    const body = batchOf(costlyData(run.bench.scaled(1000)).map((data) => eventWith(COSTLY, data)));
    return measure(async () => {
      checkCount("deliveries", await costly.publishBatch(body), endpoints);
      await costlyArrivals(endpoints);
    });
  },
});

export const filteredOutbox = scenario({
  ...ISOLATED,
  title: "Beside 500 events by `relay.publish()` against 500 filters of 2,500 numbers",
  columns: {
    ...ISOLATED.columns,
    otherQuiet: "By `relay.publish()`: quiet p99, ms",
    other: "p99 meanwhile, ms",
    otherLongest: "Longest wait, ms",
  },
  contenders: ["postgres"],
  async measure(run) {
    const count = run.bench.scaled(500);
    const { database, send, costlyArrivals, measureWith } = await withFilters(run, count);
    // Its connections stay open, so that no wait includes making one.
    const application = new pg.Pool({
      connectionString: database.env.RELAY_DATABASE_URL,
      idleTimeoutMillis: 0,
    });
    // Dropping the database may cut a connection that is still closing. A query that is cut fails by itself.
    application.on("error", () => {});
    run.defer(() => application.end());
    const publish = (account: string, data: string[]) =>
      application.query(
        "select relay.publish($1, 'invoice.paid', data, key) from unnest($2::text[], $3::text[]) as events (data, key)",
        [account, data, data.map(() => randomUUID())],
      );
    const sendBySql = () => send((sequence) => publish(BYSTANDER, [dataOf(sequence)]));

    const { figures, quiet, meanwhile } = await measureWith(
      (window) => onTimetable(BYSTANDER_RATE, window, sendBySql),
      async () => {
        await publish(COSTLY, costlyData(count));
        await costlyArrivals(count);
      },
    );
    return {
      ...figures,
      otherQuiet: percentile(quiet, 99),
      other: percentile(meanwhile, 99),
      otherLongest: percentile(meanwhile, 100),
    };
  },
});
