import { type Selectable, sql } from "kysely";
import { newId } from "../../rules/ids.ts";
import type { Db } from "../db.ts";
import { largePage, type Page, type PageRequest } from "../page.ts";
import type { ReplayScope, Tables } from "../tables.ts";
import { inAccount, type View } from "../view.ts";

export type Replay = Selectable<Tables["replays"]>;

export function insertReplay(
  db: Db,
  account: string,
  scope: Omit<ReplayScope, "ceiling">,
  now: number,
): Promise<Replay> {
  return db.sql
    .insertInto("replays")
    .values({
      id: newId("rpl", now),
      account,
      scope: JSON.stringify({ ...scope, ceiling: newId("dlv", now) }),
      state: "running",
      place: JSON.stringify({ endpoint_id: "", status: 0, after: "" }),
      matched: 0,
      queued: 0,
      skipped: "{}",
      created_at: now,
      updated_at: now,
    })
    .returningAll()
    .executeTakeFirstOrThrow();
}

export function findReplay(db: Db, view: Pick<View, "account">, id: string): Promise<Replay | undefined> {
  return db.sql
    .selectFrom("replays")
    .selectAll()
    .where(inAccount(view))
    .where("id", "=", id)
    .executeTakeFirst();
}

export interface ReplayFilter extends PageRequest {
  dry_run?: boolean;
}

export function readReplayPage(db: Db, view: View, request: ReplayFilter): Promise<Page<Replay>> {
  let replays = db.sql.selectFrom("replays").selectAll().where(inAccount(view));
  // Written out as in the partial indexes, which keep a flood of dry runs out of the way of the real ones.
  if (request.dry_run !== undefined)
    replays = replays.where(
      sql<boolean>`cast(scope -> 'dry_run' as text) = ${sql.lit(String(request.dry_run))}`,
    );
  return largePage(db, replays, "id", ["scope"], request);
}

/** Undefined if it was not running. */
export function markCancelled(db: Db, view: View, id: string, now: number): Promise<Replay | undefined> {
  const replay = db.sql.updateTable("replays").where(inAccount(view)).where("id", "=", id);
  return replay
    .where("state", "=", "running")
    .set({ state: "cancelled", updated_at: now })
    .returningAll()
    .executeTakeFirst();
}

/** The state is written out, because a parameter would hide from the planner that a partial index applies. */
const running = (db: Db) => db.sql.selectFrom("replays").where(sql<boolean>`state = 'running'`);

export async function countRunning(db: Db, account: string): Promise<number> {
  const own = running(db).where("account", "=", account);
  return (await own.select(sql<number>`count(*)`.as("count")).executeTakeFirstOrThrow()).count;
}

export async function replayingAccounts(db: Db): Promise<string[]> {
  return (await running(db).select("account").distinct().execute()).map((row) => row.account);
}

/** Locks a running replay: one by its id, or the one of an account's that has waited longest. */
export function lockRunning(db: Db, which: { id: string } | { account: string }, now: number) {
  const next = running(db)
    .selectAll()
    .where((eb) => eb.and(which))
    // On a node whose clock is behind, resends would get ids under the replay's ceiling.
    .where("created_at", "<=", now)
    .where(sql<boolean>`coalesce(cast(place ->> 'resumes_at' as bigint), 0) <= ${now}`)
    .orderBy("updated_at")
    .limit(1);
  return db.lock(next, "replays", "update", { skipLocked: true }).executeTakeFirst();
}

export function saveProgress(
  db: Db,
  { id, state, matched, queued, skipped, place }: Replay,
  now: number,
): void {
  const progress = { state, matched, queued, skipped: JSON.stringify(skipped), place: JSON.stringify(place) };
  db.send(
    db.sql
      .updateTable("replays")
      .set({ ...progress, updated_at: now })
      .where("id", "=", id),
  );
}
