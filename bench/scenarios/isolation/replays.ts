import { DAY, HOUR } from "../../../src/rules/duration.ts";
import { type Customer, checkCount } from "../../customer.ts";
import { BYSTANDER, COSTLY, ISOLATED, setStage } from "../../isolation.ts";
import { scenario } from "../../scenario.ts";
import { delivered } from "../../seeds.ts";
import { timed } from "../../timetable.ts";

/** Deliveries that each of the costly replays goes through. */
const HISTORY = 400;
const STARTED_AT_ONCE = 16;
/** Deliveries that the bystander resends: once while all is quiet, and as many others meanwhile. */
const OWN = 20;
const SINCE = Date.now() - DAY;
const QUIET_SINCE = SINCE + HOUR;
const MEANWHILE_SINCE = SINCE + 3 * HOUR;

interface Replay {
  id: string;
  state: string;
  matched: number;
  queued: number;
}

export const replays = scenario({
  ...ISOLATED,
  title: "Beside 500 dry-run replays",
  columns: { ...ISOLATED.columns, otherQuiet: "Its own replay: quiet, ms", other: "Meanwhile, ms" },
  async measure(run) {
    const { bystander, costly, measure } = await setStage(run, {
      name: "histories to replay",
      endpoints: 1,
      statements: [
        ...delivered({ accounts: COSTLY, count: HISTORY, since: SINCE, perSecond: 1000 }),
        ...delivered({ accounts: BYSTANDER, count: OWN, since: QUIET_SINCE, perSecond: 1000 }),
        ...delivered({ accounts: BYSTANDER, count: OWN, since: MEANWHILE_SINCE, perSecond: 1000 }),
      ],
    });
    const replayOwn = (since: number) =>
      timed(async () => {
        const started = await start(bystander, { since: new Date(since), until: new Date(since + HOUR) });
        checkCount("resends", (await ended(bystander, started, 5)).queued, OWN);
      });

    const otherQuiet = await replayOwn(QUIET_SINCE);
    // It stays so if the costly replays stall before the bystander's can be asked for.
    let own = Promise.resolve(Infinity);
    const figures = await measure(async () => {
      const started: Replay[] = [];
      const wanted = Array(run.bench.scaled(500)).keys();
      const startRest = async () => {
        for (const _ of wanted) started.push(await start(costly, { dry_run: true }));
      };
      await Promise.all(Array.from({ length: STARTED_AT_ONCE }, startRest));
      const checkAll = async () => {
        for (const replay of started)
          checkCount("matches", (await ended(costly, replay, 50)).matched, HISTORY);
      };
      own = replayOwn(MEANWHILE_SINCE);
      await Promise.all([own, checkAll()]);
    });
    return { ...figures, otherQuiet, other: await own };
  },
});

function start(customer: Customer, scope: object): Promise<Replay> {
  return customer.call(202, "POST", "/public/v1/replays", { body: { status: "succeeded", ...scope } });
}

async function ended(customer: Customer, { id }: Replay, pollMs: number): Promise<Replay> {
  for (;;) {
    const replay = await customer.call<Replay>(200, "GET", `/public/v1/replays/${id}`);
    if (replay.state !== "running") return replay;
    await customer.rest(pollMs);
  }
}
