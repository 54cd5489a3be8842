import { SECOND } from "../rules/duration.ts";
import { FairShare, type Shares } from "../runtime/fair-share.ts";
import type { Backend, CallKind } from "./backend.ts";
import { openSqlite } from "./sqlite/backend.ts";
import { startThread, threadOnDemand } from "./thread.ts";

export interface Location {
  databaseUrl?: string;
  databaseListenUrl?: string;
  dataDir: string;
}

type SharesByKind = Partial<Record<CallKind, Shares>>;

const patienceMs = 30 * SECOND;

/** One write at a time is sent to the writer, so a publish finds at most one ahead of it. */
const SQLITE_SHARES: SharesByKind = {
  write: { total: 1, each: 1, patienceMs },
  lookup: { total: 8, each: 4, patienceMs },
  list: { total: 2, each: 1, patienceMs },
};

/** The totals are the sizes of the pools in postgres/backend.ts. */
const POSTGRES_SHARES: SharesByKind = {
  write: { total: 3, each: 2, patienceMs: 10 * SECOND },
  lookup: { total: 3, each: 2, patienceMs: 5 * SECOND },
  list: { total: 3, each: 2, patienceMs },
};

/** Opens the database, brings its schema up to date, and gives the main thread's way to it. */
export function openBackend({ databaseUrl: url, databaseListenUrl, dataDir }: Location): Promise<Backend> {
  return url === undefined
    ? openSqlite(dataDir).then((backend) => inTurns(backend, SQLITE_SHARES))
    : openPostgres(url, databaseListenUrl ?? url).then((backend) => inTurns(backend, POSTGRES_SHARES));
}

async function openPostgres(url: string, listenUrl: string): Promise<Backend> {
  const main = await startThread({ url, listenUrl });
  const planners = { plan: threadOnDemand({ url }), slowPlan: threadOnDemand({ url }) };
  return {
    ...main,
    run: (call) => (call.kind === "plan" || call.kind === "slowPlan" ? planners[call.kind] : main).run(call),
    close: async () =>
      void (await Promise.all([main, ...Object.values(planners)].map((each) => each.close()))),
  };
}

function inTurns(backend: Backend, byKind: SharesByKind): Backend {
  const shares = new Map(Object.entries(byKind).map(([kind, limits]) => [kind, new FairShare(limits)]));
  return {
    ...backend,
    run: (call) => shares.get(call.kind)?.run(call.party, () => backend.run(call)) ?? backend.run(call),
  };
}
