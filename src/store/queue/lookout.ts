import { isServicePaused, lastPausedAt } from "../config/pauses.ts";
import type { Db } from "../db.ts";

/** What a node reads several times a second; see dispatch/lookout.ts. */
export async function lookOut(db: Db) {
  const { paused, last } = await db.sql
    .selectNoFrom([isServicePaused(db).as("paused"), lastPausedAt(db).as("last")])
    .executeTakeFirstOrThrow();
  return { isServicePaused: Boolean(paused), lastPausedAt: last };
}
