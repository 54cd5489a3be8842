// One run: a storm of publishes and incidents that the seed chooses, then a calm in which everything must end.

import { MINUTE, SECOND } from "../../src/rules/duration.ts";
import type { Violation } from "./checks.ts";
import { Cluster } from "./cluster.ts";
import { INCIDENTS, LONGEST_TROUBLE_MS, setPause } from "./incidents.ts";
import { Random } from "./random.ts";
import { MILD_TEMPERS } from "./receivers.ts";
import type { Limits, StoredLane } from "./store.ts";
import { inSimulatedTime, pass, stepTimeOfDay, trueTimeOfDay } from "./time.ts";

const STORM_MS = 25 * SECOND;

/** Time for the last trouble to end, for a lease to run out after that, and for a retry. */
const PATIENCE_MS = LONGEST_TROUBLE_MS + 36 * SECOND;

/** Longer than it takes to claim a lane and release it again. */
const REST_MS = 5 * SECOND;

export interface Run {
  violations: Violation[];
  history: string[];
}

export function simulate(seed: number): Promise<Run> {
  const random = new Random(seed);
  return inSimulatedTime(random, async () => {
    const cluster = new Cluster(random, random.pick([0, 0.3, 1]));
    populate(cluster);
    await storm(cluster);
    await calm(cluster);
    return { violations: cluster.checks.violations, history: cluster.history };
  });
}

function populate(cluster: Cluster): void {
  const { random } = cluster;
  const plain: Limits = { ordered: false, max_concurrency: 50, rate_limit: null };
  const endpoints: Record<string, Limits> = {
    ep_plain: plain,
    ep_ordered: { ...plain, ordered: true },
    ep_limited: { ...plain, rate_limit: random.pick([2, 5, 20]) },
    ep_narrow: { ...plain, max_concurrency: random.between(1, 3) },
    ep_mixed: { ordered: random.chance(0.5), max_concurrency: 2, rate_limit: random.pick([null, 10]) },
  };
  for (const [id, limits] of Object.entries(endpoints)) {
    cluster.addEndpoint(id, random.pick(["acme", "globex"]), limits);
    cluster.tempers.set(id, random.pick(MILD_TEMPERS));
  }
  for (let count = random.between(2, 3); count > 0; count--) cluster.addNode();
}

async function storm(cluster: Cluster): Promise<void> {
  const { random, store, checks } = cluster;
  const ids = [...store.lanes.keys()];
  // Each run leaves out some kinds of incident. With all of them at once, one would often excuse what another broke.
  const incidents = INCIDENTS.filter(() => random.chance(0.5));
  // With rare publishes lanes are released and claimed again, and with frequent ones they are passed between nodes.
  const longestGapMs = random.pick([300, 300, 1500]);

  while (performance.now() < STORM_MS && checks.violations.length === 0) {
    const gapMs = random.between(1, longestGapMs);
    await pass(gapMs);
    if (incidents.length > 0 && random.chance(gapMs / 1500))
      random.pick(incidents)(cluster, random.pick(ids));
    if (cluster.running.length === 0) continue;
    // A burst is larger than a lane's first window.
    const endpoints = random.chance(0.03)
      ? Array(25).fill(random.pick(ids))
      : ids.filter(() => random.chance(0.25));
    if (endpoints.length > 0) cluster.publish(random.pick(cluster.running), endpoints);
  }
}

async function calm(cluster: Cluster): Promise<void> {
  const { store } = cluster;
  cluster.note("the storm is over");
  cluster.tempers.clear();
  await rest(cluster);

  // What was dated before the time of day stepped back waits for that time to come again. Nothing else may.
  const isDatedAhead = (lane: StoredLane) =>
    ((lane.owner ? store.nextDue(lane) : lane.due_at) ?? 0) > Date.now() + 10 * MINUTE;
  await drain(cluster, (lane) => !isDatedAhead(lane));
  stepTimeOfDay(trueTimeOfDay() - Date.now());
  await drain(cluster, () => true);
  cluster.checks.ended();
}

/** Waits until the paused lanes have been released and are left alone, and then resumes them. */
async function rest(cluster: Cluster): Promise<void> {
  const { store, checks } = cluster;
  const paused = () => [...store.lanes.values()].filter((lane) => lane.target.paused);
  const began = performance.now();
  for (let ownedAt = began; performance.now() - ownedAt < REST_MS && checks.violations.length === 0; ) {
    if (cluster.running.length === 0) cluster.addNode();
    await pass(SECOND);
    const owned = paused().find((lane) => lane.owner);
    if (!owned) continue;
    ownedAt = performance.now();
    if (ownedAt - began > PATIENCE_MS)
      checks.fail("resting", `${owned.target.id} is paused, and still has an owner`);
  }
  for (const { target } of paused()) setPause(cluster, target.id, false);
}

/** Waits until the chosen lanes are empty and nothing else is unfinished, for as long as there is progress. */
async function drain(cluster: Cluster, isChosen: (lane: StoredLane) => boolean): Promise<void> {
  const { store, checks, nodes } = cluster;
  let fewest = Infinity;
  let progressAt = performance.now();
  while (checks.violations.length === 0) {
    if (cluster.running.length === 0) cluster.addNode();
    await pass(SECOND);
    const left = [
      ...[...store.queue.values()]
        .filter((row) => isChosen(store.lane(row.endpoint_id)))
        .map((row) => `${row.id} to ${row.endpoint_id}`),
      ...nodes.filter((node) => node.state === "stopping").map((node) => `the stop of ${node.name}`),
      ...cluster.running
        .flatMap((node) => store.unansweredCancellations(node.connection.nodeId))
        .map((each) => `the wait to hear whether ${each.delivery_id} is on the wire`),
      ...checks.lackingAttempts().map((id) => `the late attempt of ${id}`),
    ];
    if (left.length === 0) return;
    if (store.queue.size < fewest) [fewest, progressAt] = [store.queue.size, performance.now()];
    if (performance.now() - progressAt > PATIENCE_MS) checks.fail("ending", `${left[0]} never ended`);
  }
}
