import { SECOND } from "../rules/duration.ts";
import { FairShare, type Shares } from "../runtime/fair-share.ts";
import { type Backend, type CallKind, POSTGRES_POOL_SIZE } from "./backend.ts";
import { openSqlite } from "./sqlite/backend.ts";
import { startThread, threadOnDemand } from "./thread.ts";

export interface Location {
  databaseUrl?: string;
  databaseListenUrl?: string;
  dataDir: string;
}

type SharesByKind = Partial<Record<CallKind, Shares>>;

const patienceMs = 30 * SECOND;

/** One write at a time is sent to the writer, with a rest after a long one. So a webhook waits for one at most. */
const SQLITE_SHARES: SharesByKind = {
  write: { total: 1, each: 1, patienceMs, restMs: 10 },
  lookup: { total: 8, each: 4, patienceMs },
  list: { total: 2, each: 1, patienceMs },
};

const ALL_BUT_ONE_EACH = { total: POSTGRES_POOL_SIZE, each: POSTGRES_POOL_SIZE - 1 };

const POSTGRES_SHARES: SharesByKind = {
  write: { ...ALL_BUT_ONE_EACH, patienceMs: 10 * SECOND },
  lookup: { ...ALL_BUT_ONE_EACH, patienceMs: 5 * SECOND },
  list: { ...ALL_BUT_ONE_EACH, patienceMs },
};

/** Opens the database, brings its schema up to date, and gives the main thread's way to it. */
export function openBackend({ databaseUrl: url, databaseListenUrl, dataDir }: Location): Promise<Backend> {
  return url === undefined
    ? openSqlite(dataDir).then((backend) => sharedFairly(backend, SQLITE_SHARES))
    : startPostgresThreads(url, databaseListenUrl ?? url).then((backend) =>
        sharedFairly(backend, POSTGRES_SHARES),
      );
}

async function startPostgresThreads(url: string, listenUrl: string): Promise<Backend> {
  const main = await startThread({ url, listenUrl });
  const planners = { plan: threadOnDemand({ url }), slowPlan: threadOnDemand({ url }) };
  return {
    ...main,
    run: (call) => (call.kind === "plan" || call.kind === "slowPlan" ? planners[call.kind] : main).run(call),
    close: async () =>
      void (await Promise.all([main, ...Object.values(planners)].map((each) => each.close()))),
  };
}

function sharedFairly(backend: Backend, byKind: SharesByKind): Backend {
  const shares = new Map(Object.entries(byKind).map(([kind, limits]) => [kind, new FairShare(limits)]));
  return {
    ...backend,
    run: (call) => shares.get(call.kind)?.run(call.party, () => backend.run(call)) ?? backend.run(call),
  };
}
