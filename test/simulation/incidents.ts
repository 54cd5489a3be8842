// The things that can happen to a cluster, besides publishes.

import { HOUR, SECOND } from "../../src/rules/duration.ts";
import type { Cluster } from "./cluster.ts";
import { HANGING, TEMPERS } from "./receivers.ts";
import type { Limits } from "./store.ts";
import { sleep, stepTimeOfDay } from "./time.ts";
import type { LaneTrouble, NodeTrouble } from "./troubles.ts";

/** `id` is an endpoint, for the incidents that need one. */
export type Incident = (cluster: Cluster, id: string) => void;

/** Longer than a lease, so that some outages end one and others do not. */
export const LONGEST_TROUBLE_MS = 24 * SECOND;

function change(cluster: Cluster, text: string, transaction: () => void): void {
  cluster.note(text);
  transaction();
  cluster.broadcast(cluster.store.wakeups.splice(0));
}

const edit: Incident = (cluster, id) => {
  const { random, store } = cluster;
  const changes = random.pick<Partial<Limits>>([
    { ordered: !store.lane(id).target.ordered },
    { max_concurrency: random.pick([1, 2, 50]) },
    { rate_limit: random.pick([null, 2, 20]) },
  ]);
  change(cluster, `${id} gets ${JSON.stringify(changes)}`, () => store.edit(id, changes));
};

const disable: Incident = (cluster, id) => {
  const { random, store } = cluster;
  if (!store.lane(id).target.disabled_reason) change(cluster, `${id} is disabled`, () => store.disable(id));
  const enable = () => change(cluster, `${id} is enabled`, () => store.enable(id));
  setTimeout(enable, random.between(1, random.pick([100, 8 * SECOND])));
};

export function setPause(cluster: Cluster, id: string, paused: boolean): void {
  change(cluster, `${id} is ${paused ? "paused" : "resumed"}`, () => cluster.store.setPause(id, paused));
}

/** Some pauses outlast the storm. */
const pause: Incident = (cluster, id) => {
  const { random } = cluster;
  setPause(cluster, id, true);
  if (random.chance(0.7)) setTimeout(() => setPause(cluster, id, false), pauseLength(cluster));
};

/** A pause finds the lane with a backlog in memory. */
const pauseBusyLane: Incident = async (cluster, id) => {
  await publishBurst(cluster, id);
  pause(cluster, id);
};

const pauseService: Incident = async (cluster) => {
  const put = (paused: boolean) => {
    change(cluster, `the service is ${paused ? "paused" : "resumed"}`, () =>
      cluster.store.putService(paused),
    );
    lookOnSomeNode(cluster);
  };
  put(true);
  await sleep(pauseLength(cluster));
  put(false);
};

function pauseLength({ random }: Cluster): number {
  return random.between(1, random.pick([100, 3 * SECOND, 8 * SECOND]));
}

/** Each cancel makes the owner read the lane, so the next of a quick series can commit in the middle of that read. */
const cancel: Incident = async (cluster, id) => {
  const { random, store } = cluster;
  for (let left = random.between(1, 4); left > 0; left--) {
    const rows = store.rowsOf(id);
    const row = random.chance(0.4) ? rows[0] : random.pick(rows);
    if (!row) return;
    change(cluster, `${row.id} to ${id} is cancelled`, () => store.cancelDelivery(row));
    lookOnSomeNode(cluster);
    await sleep(random.between(1, 10));
  }
};

const cancelInBusyLane: Incident = async (cluster, id) => {
  await publishBurst(cluster, id);
  cancel(cluster, id);
};

/** Ends while the publish is under way, or soon after. */
async function publishBurst(cluster: Cluster, id: string): Promise<void> {
  const { random, running } = cluster;
  if (running.length > 0) cluster.publish(random.pick(running), Array(8).fill(id));
  await sleep(random.between(1, random.pick([10, 300])));
}

function lookOnSomeNode({ random, running }: Cluster): void {
  if (running.length > 0) void random.pick(running).look();
}

const changeTemper: Incident = ({ random, tempers }, id) => {
  tempers.set(id, random.pick(TEMPERS));
};

const replaceNode =
  (how: "stop" | "kill"): Incident =>
  (cluster) => {
    if (cluster.running.length === 0) return;
    const node = cluster.random.pick(cluster.running);
    cluster.note(`${node.name} is told to ${how}`);
    void node[how]();
    setTimeout(() => cluster.addNode(), cluster.random.between(1, 3 * SECOND));
  };

const troubleNodes =
  (kind: NodeTrouble): Incident =>
  (cluster) => {
    const { random, nodes } = cluster;
    const ms = random.between(1, random.pick([SECOND, 5 * SECOND, LONGEST_TROUBLE_MS]));
    for (const node of random.chance(0.3) ? nodes : [random.pick(nodes)]) {
      cluster.note(`${node.name} has trouble for ${ms} ms: ${kind}`);
      node.connection.troubles.begin(kind, ms);
    }
  };

/** The node has enough in memory to go on sending for longer than its lease, and must not. */
const cutOffBusyNode: Incident = async (cluster, id) => {
  const { owner } = cluster.store.lane(id);
  const node = cluster.running.find((each) => each.connection.nodeId === owner);
  if (!node) return;
  cluster.tempers.set(id, HANGING);
  cluster.publish(node, Array(15).fill(id));
  await sleep(100);
  cluster.note(`${node.name} is cut off while it is busy with ${id}`);
  node.connection.troubles.begin("outage", LONGEST_TROUBLE_MS);
};

const troubleLane: Incident = (cluster, id) => {
  const { random, laneTroubles } = cluster;
  const kinds: LaneTrouble[] = ["poisoned readLanes", "poisoned readEvents", "poisoned settle", "locked"];
  const [kind, ms] = [random.pick(kinds), random.between(1, 8 * SECOND)];
  cluster.note(`${id} has trouble for ${ms} ms: ${kind}`);
  laneTroubles.get(id)?.begin(kind, ms);
};

/**
 * The replica has missed a few edits that changed nothing but the lane's version, such as those of a description.
 * The edits that follow the failover then use the same version numbers again.
 */
const failOver: Incident = async (cluster, id) => {
  const { random, store, nodes } = cluster;
  const { version } = store.lane(id).target;
  const missed = random.between(1, 3);
  for (let count = 0; count < missed; count++)
    change(cluster, `${id} is described`, () => store.edit(id, {}));
  await sleep(random.between(1, 1500));

  const ms = random.between(2 * SECOND, 3 * SECOND);
  cluster.note(`storage fails over for ${ms} ms`);
  for (const node of nodes) node.connection.troubles.begin("outage", ms);
  // If a real change has come since, the replica is taken to have caught up.
  if (store.lane(id).target.version === version + missed) {
    cluster.note(`${id} goes back to version ${version}`);
    store.setVersion(id, version);
  }
  await sleep(ms + random.between(1, SECOND));
  if (random.chance(0.7)) random.pick([edit, disable, pause, cancel])(cluster, id);
};

const stepBack: Incident = (cluster) => {
  const ms = cluster.random.pick([2 * SECOND, HOUR]);
  cluster.note(`the time of day steps back by ${ms} ms`);
  stepTimeOfDay(-ms);
};

export const INCIDENTS: Incident[] = [
  edit,
  edit,
  disable,
  pause,
  pauseBusyLane,
  pauseService,
  cancel,
  cancelInBusyLane,
  changeTemper,
  replaceNode("stop"),
  replaceNode("kill"),
  troubleNodes("outage"),
  troubleNodes("flaky"),
  troubleNodes("slow"),
  cutOffBusyNode,
  troubleLane,
  failOver,
  stepBack,
];
