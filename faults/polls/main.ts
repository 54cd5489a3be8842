import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command } from "commander";
import { SECOND } from "../../src/rules/duration.ts";
import { ACCOUNT, Api, type Endpoint } from "../../test/support/api.ts";
import { Cluster } from "../cluster.ts";
import { createDisk } from "../disk.ts";
import { drained } from "../log.ts";
import { atLeast } from "../options.ts";
import { exampleRow, figure, row } from "../report.ts";
import { seeded } from "../schedule.ts";
import { postgresStorage } from "../storage.ts";
import { check, type Evidence, RULES } from "./check.ts";
import { delayCommits } from "./late-commits.ts";
import { Publishers } from "./publishers.ts";
import { PollerRecord } from "./record.ts";
import { withPoller } from "./supervisor.ts";

/** Few enough for the poller to keep up. Only at the end of the queue can it step over a late commit. */
const EVENTS_PER_LIFE = 500;
const FEWEST_KILLS = 10;
const LIFE_MS = { least: 200, most: 800 };
const EXAMPLES = 5;

const { events, seed, plantLoss } = new Command("npm run faults:poll --")
  .description("Publishes to a poll endpoint with late commits, kills its poller, and checks what arrived.")
  .option("--events <count>", "events to commit", atLeast(1000), 100_000)
  .option("--seed <number>", "decides the publishes, the kills and the polls", atLeast(0), 1)
  .option("--plant-loss", "make the database drop one delivery, to show that the checker notices")
  .parse()
  .opts<{ events: number; seed: number; plantLoss?: true }>();

// Exit handlers end the nodes and the database, and remove the data.
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));

const storage = await postgresStorage(createDisk(0, false), 2);
const traces = mkdtempSync(join(tmpdir(), "relay-faults-traces-"));
console.log(`postgres, 2 nodes, seed ${seed}. Traces: ${traces}`);
const cluster = new Cluster(storage, [{}, {}], join(traces, "nodes.log"));
await cluster.start();
const created = await new Api(cluster.node(0).url).request<Endpoint>("POST", "/public/v1/webhook_endpoints", {
  account: ACCOUNT,
  body: { kind: "poll", event_types: ["*"] },
});
if (created.status !== 201) throw new Error(`The endpoint was refused: ${created.text}`);
const countLateCommits = await delayCommits(storage);
if (plantLoss) await storage.plantLoss();

const random = seeded(`kills ${seed}`);
const kills = Math.max(FEWEST_KILLS, Math.ceil(events / EVENTS_PER_LIFE));
const recordFile = join(traces, "poller.db");
const orders = { urls: cluster.nodes.map((node) => node.url), endpoint: created.body, recordFile };
const starts = { saved: 0, none: 0 };
function live(life: number, during: () => Promise<unknown>): Promise<void> {
  const resumes = random() < 0.5;
  if (life > 0) starts[resumes ? "saved" : "none"]++;
  return withPoller({ ...orders, resumes, seed: `poller ${seed} ${life}` }, during);
}

const publishers = new Publishers(cluster, seed);
const began = Date.now();
const elapsed = () => `${Math.round((Date.now() - began) / SECOND)} s`;
const progress = setInterval(() => {
  console.error(`${elapsed()}: ${figure(publishers.committed.size)} committed`);
}, 10 * SECOND);

for (let life = 0; life < kills; life++) {
  const ms = LIFE_MS.least + random() * (LIFE_MS.most - LIFE_MS.least);
  await live(life, () => publishers.release(Math.round((events * (life + 1)) / kills), ms));
}
await live(kills, async () => {
  await publishers.finish();
  await drained(storage, "outbox");
  await drained(storage);
});
await cluster.stop();
clearInterval(progress);

const { committed, rolledBack, counts } = publishers;
const answers = new PollerRecord(recordFile).answers();
const arrivals = answers.flatMap((answer) => answer.events.map(({ id }) => id));
const withEvents = answers.filter((answer) => answer.events.length > 0);
const hardships = {
  "events committed over HTTP": counts.overHttp,
  "events committed by relay.publish()": counts.bySql,
  "events rolled back": rolledBack.size,
  "transactions that committed after a later one": counts.overtaken,
  "of Relay's own transactions that committed late": await countLateCommits(),
  "kills, and a start from the last saved cursor": starts.saved,
  "kills, and a start from none": starts.none,
  "answers from node 0": answers.filter(({ node }) => node === 0).length,
  "answers from node 1": answers.filter(({ node }) => node === 1).length,
  "answers with events that were not handled": withEvents.filter(({ isHandled }) => !isHandled).length,
  "answers with events that reached the end of the queue": withEvents.filter(
    ({ events, limit }) => events.length < limit,
  ).length,
};
const deliveries = await storage.query<Evidence["deliveries"][number]>(
  "select event_id, status from deliveries union all select event_id, 'pending' from queue",
);
const findings = check({
  committed,
  rolledBack,
  answers,
  deliveries,
  hardships,
  incidents: cluster.incidents,
});
const passed = findings.length === 0;

const lines = [
  ...Object.entries(hardships).map(([what, count]) => row(count, what)),
  row(arrivals.length - new Set(arrivals).size, "arrivals of an event that had come before"),
  row(counts.refused, "publishes tried again after a 503"),
  "",
  ...Object.entries(RULES).flatMap(([rule, what]) => {
    const examples = findings.filter(([broken]) => broken === rule).map(([, example]) => example);
    return [row(examples.length, what), ...examples.slice(0, EXAMPLES).map(exampleRow)];
  }),
];
console.log(`\n${lines.join("\n")}\n\n${passed ? "Passed" : "FAILED"} in ${elapsed()}.`);
if (passed) rmSync(traces, { recursive: true });
process.exit(passed ? 0 : 1);
