// What the isolation scenarios share: one account does something costly, and another's webhooks are timed.
import { setTimeout as pause } from "node:timers/promises";
import { startRelay } from "./contenders.ts";
import { Customer } from "./customer.ts";
import { DATABASES, type Database, type DatabaseName } from "./databases.ts";
import { away } from "./distance.ts";
import { createEndpoints } from "./endpoints.ts";
import { event } from "./events.ts";
import { HOSTS, internet } from "./internet.ts";
import { forkServer } from "./processes.ts";
import type { Run } from "./scenario.ts";
import { seeded } from "./seeds.ts";
import { percentile } from "./statistics.ts";
import { onTimetable, STALLED, timed } from "./timetable.ts";

export const BYSTANDER = "bystander";
export const COSTLY = "costly";

/** The bystander's events a second. */
export const BYSTANDER_RATE = 100;
/** Events that go unmeasured, to compile hot code and open connections, and how many go at once. */
const WARM_UP = 500;
const WARMED_AT_ONCE = 10;
const QUIET_MS = 2000;
/** Watched after the costly use has ended, for the work that it left behind. Longer would dilute the p99. */
const AFTERMATH_MS = 500;

/** The part of a scenario's definition that all of them have. */
export const ISOLATED = {
  columns: {
    quiet: "Quiet p99, ms",
    p99: "p99 meanwhile, ms",
    longest: "Longest wait, ms",
    unavailable: "503s",
    took: "The use took, ms",
  },
  contenders: DATABASES,
  endless: STALLED,
};

/** What the costly account has before its use begins. */
interface Setting {
  /** Settings of one name are the same, and are seeded once. */
  name: string;
  endpoints: number;
  /** What they all answer. */
  status?: number;
  /** Over HTTPS, with a host name for each. */
  secure?: boolean;
  /** With it, their receiver lets in only clients with a certificate from this authority. */
  clientAuthority?: string;
  fieldsOf?(index: number): object;
  statements?: string[];
  /** Between Relay and PostgreSQL. */
  roundTripMs?: number;
}

/** Measures something else for the length of a window. */
type Watch<Seen> = (window: Promise<unknown>) => Promise<Seen>;

/** Starts Relay on a copy of the seeded setting, and warms it up with the bystander's events. */
export async function setStage(run: Run<DatabaseName>, setting: Setting) {
  const { bench, defer } = run;
  const {
    name,
    endpoints,
    status = 200,
    secure,
    clientAuthority,
    fieldsOf,
    statements,
    roundTripMs,
  } = setting;
  const origin = secure ? `https://${HOSTS}` : "http://127.0.0.1";
  const demands = clientAuthority ? { requestCert: true, ca: clientAuthority } : {};
  const args = secure ? [JSON.stringify({ ...(await internet(bench)).certificate, ...demands })] : [];
  const costlyReceiver = await bench.once(`the costly receiver with ${args}`, () =>
    forkServer(bench.defer, "costly-receiver.ts", args),
  );
  const { database, receiver } = await seeded(run, {
    name,
    async create(relay, { url }) {
      await createEndpoints(relay, url, [BYSTANDER]);
      const costlyUrl = `${origin}:${costlyReceiver.port}/${status}`;
      await createEndpoints(relay, costlyUrl, [COSTLY], endpoints, fieldsOf);
    },
    statements,
  });
  const relay = await startRelay(run, roundTripMs ? await away(bench, database, roundTripMs) : database);
  const bystander = new Customer(relay, BYSTANDER, defer);
  const costly = new Customer(relay, COSTLY, defer);
  await costlyReceiver.ask("forget");

  let published = 0;
  let arrived = 0;
  /** Publishes the bystander's next event in the given way, and ends when it arrives. */
  async function send(publish: (sequence: number) => Promise<unknown>): Promise<void> {
    const sequence = published++;
    const arrival = receiver.expect(sequence);
    // A webhook can arrive before its publish is answered, and then the wait is already over.
    await Promise.race([arrival, publish(sequence).then(() => arrival)]);
    arrived++;
  }
  const sendOverHttp = () => send((sequence) => bystander.publish(event(BYSTANDER, sequence)));

  const warmUp = async () => {
    while (published < bench.scaled(WARM_UP)) await sendOverHttp();
  };
  if ((await timed(() => Promise.all(Array.from({ length: WARMED_AT_ONCE }, warmUp)))) === Infinity) {
    throw new Error("The bystander's events did not arrive even before the costly use");
  }

  /**
   * Times the bystander while all is quiet, and then from the start of `use` until just after its end.
   * `use` must end only once its work is seen to be done, and must throw if the work was not what it should be.
   * `watch` runs through both windows, so that their load differs only by the use.
   */
  async function measureWith<Seen>(watch: Watch<Seen>, use: () => Promise<unknown>) {
    const during = (window: Promise<unknown>) =>
      Promise.all([onTimetable(BYSTANDER_RATE, window, sendOverHttp), watch(window), window]);
    const [quietWaits, quiet] = await during(pause(bench.scaled(QUIET_MS)));
    const working = use();
    const using = timed(() => working);
    const [waits, meanwhile] = await during(using.then(() => pause(AFTERMATH_MS)));
    const [took, longest] = [await using, percentile(waits, 100)];
    const { unavailable } = bystander;
    // A use that brings Relay to a stand cannot be seen to end, and then the stand is the proof of it.
    // One that is only slow gets as long again to show that it was real.
    const isAtAStand = arrived < published || unavailable + costly.unavailable > 0;
    if (took === Infinity && !isAtAStand && (await timed(() => working)) === Infinity) {
      throw new Error("The costly use never ended and stalled nothing, so it may not have happened");
    }
    const figures = {
      quiet: percentile(quietWaits, 99),
      p99: percentile(waits, 99),
      longest,
      unavailable,
      took,
    };
    return { figures, quiet, meanwhile };
  }

  return {
    relay,
    database,
    bystander,
    costly,
    send,
    measureWith,
    measure: async (use: () => Promise<unknown>) => (await measureWith(async () => {}, use)).figures,
    /** Ends when this many of the costly account's deliveries have arrived. */
    costlyArrivals: (count: number) =>
      costly.waitUntil(20, async () => (await costlyReceiver.ask("count")) >= count),
  };
}

/** How many of the costly account's rows in a table meet a condition. */
export async function costlyRows(database: Database, table: string, condition = "true"): Promise<number> {
  const sql = `select count(*) as count from ${table} where account = '${COSTLY}' and ${condition}`;
  const [row] = await database.query<{ count: number }>(sql);
  return Number(row?.count);
}
