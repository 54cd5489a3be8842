import type { Selectable } from "kysely";
import { newId } from "../../rules/ids.ts";
import { firstUnread } from "../../rules/modules.ts";
import type { Db } from "../db.ts";
import type { ReplayScope, Tables } from "../tables.ts";
import { inAccount, type View } from "../view.ts";

export type Replay = Selectable<Tables["replays"]>;

export function createReplay(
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

/** Its counts cover its creator's modules, so it exists only for those who read them all. */
export async function findReplay(db: Db, view: View, id: string): Promise<Replay | undefined> {
  const replay = await db.sql
    .selectFrom("replays")
    .selectAll()
    .where(inAccount(view))
    .where("id", "=", id)
    .executeTakeFirst();
  return replay && firstUnread(view.modules, replay.scope.modules) === undefined ? replay : undefined;
}

/** What it has queued stays queued. */
export async function cancelReplay(db: Db, view: View, id: string, now: number): Promise<Replay | undefined> {
  if (!(await findReplay(db, view, id))) return undefined;
  await db.sql
    .updateTable("replays")
    .set({ state: "cancelled", updated_at: now })
    .where("id", "=", id)
    .where("state", "=", "running")
    .execute();
  return findReplay(db, view, id);
}

export async function purgeReplays(db: Db, cutoff: number): Promise<void> {
  await db.sql
    .deleteFrom("replays")
    .where("state", "in", ["done", "cancelled"])
    .where("updated_at", "<", cutoff)
    .execute();
}
