import { DAY } from "../../../src/rules/duration.ts";
import type { Page } from "../../../test/support/api.ts";
import { type Customer, checkCount } from "../../customer.ts";
import { batchOf, eventWith } from "../../events.ts";
import { COSTLY, ISOLATED, setStage } from "../../isolation.ts";
import { scenario } from "../../scenario.ts";
import { delivered } from "../../seeds.ts";
import { percentile } from "../../statistics.ts";
import { onTimetable } from "../../timetable.ts";

const SEARCHES = 64;
/** Less than a page, so that a search which scans must go through the whole history. */
const RARE_EVENTS = 5;
const LISTS_PER_SECOND = 20;
const SCRAPES_PER_SECOND = 4;
/** Those that Relay reads from storage, and leaves out when that is slow. */
const GAUGES = [/^relay_storage_up 1$/m, /^relay_backlog_deliveries /m, /^relay_oldest_due_age_seconds /m];

export const searches = scenario({
  ...ISOLATED,
  title: "Beside 64 log searches at once, by a key with one rare module",
  columns: {
    ...ISOLATED.columns,
    otherQuiet: "Its lists: quiet p99, ms",
    other: "p99 meanwhile, ms",
    blind: "Scrapes that lack a gauge",
  },
  async measure(run) {
    const count = run.bench.scaled(300_000);
    const { bystander, costly, costlyArrivals, measureWith } = await setStage(run, {
      name: `a log of ${count} to search`,
      endpoints: 1,
      statements: delivered({ accounts: COSTLY, count, since: Date.now() - DAY, perSecond: 1000 }),
    });
    await costly.publishBatch(
      batchOf(Array.from({ length: RARE_EVENTS }, () => eventWith(COSTLY, "{}", "audit.noted"))),
    );
    await costlyArrivals(RARE_EVENTS);
    const [rareKey, ownKey] = [await costly.createKey("audit"), await bystander.createKey("*")];

    const list = () => bystander.call(200, "GET", "/public/v1/deliveries", { key: ownKey });
    async function scrapesWithoutGauges(window: Promise<unknown>): Promise<number> {
      let whole = 0;
      const scrapes = await onTimetable(SCRAPES_PER_SECOND, window, async () => {
        const { text } = await bystander.request(200, "GET", "/metrics");
        if (GAUGES.every((gauge) => gauge.test(text))) whole++;
      });
      return scrapes.length - whole;
    }

    const { figures, quiet, meanwhile } = await measureWith(
      async (window) => {
        const [lists, blind] = await Promise.all([
          onTimetable(LISTS_PER_SECOND, window, list),
          scrapesWithoutGauges(window),
        ]);
        return { p99: percentile(lists, 99), blind };
      },
      () =>
        Promise.all(
          Array.from({ length: SEARCHES }, (_, index) =>
            search(costly, rareKey, index % 2 ? "events" : "deliveries"),
          ),
        ),
    );
    checkCount("scrapes without a gauge while all was quiet", quiet.blind, 0);
    return { ...figures, otherQuiet: quiet.p99, other: meanwhile.p99, blind: meanwhile.blind };
  },
});

/** Reads to the last page, since Relay may end one early. */
async function search(customer: Customer, key: string, log: string): Promise<void> {
  let found = 0;
  let cursor: string | null = null;
  do {
    const path: string = `/public/v1/${log}${cursor ? `?cursor=${encodeURIComponent(cursor)}` : ""}`;
    const page = await customer.call<Page<unknown>>(200, "GET", path, { key });
    found += page.data.length;
    cursor = page.next_cursor;
  } while (cursor && found <= RARE_EVENTS);
  checkCount(`rare ${log}`, found, RARE_EVENTS);
}
