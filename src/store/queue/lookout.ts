import { isServicePaused, lastPausedAt } from "../config/pauses.ts";
import type { Db } from "../db.ts";
import { unansweredCancellations } from "./cancellations.ts";

/** What a node reads several times a second; see dispatch/lookout.ts. */
export async function lookOut(db: Db, node: string) {
  const pauses = db.sql.selectNoFrom([isServicePaused(db).as("paused"), lastPausedAt(db).as("last")]);
  const [{ paused, last }, cancellations] = await Promise.all([
    pauses.executeTakeFirstOrThrow(),
    unansweredCancellations(db, node),
  ]);
  return { isServicePaused: Boolean(paused), lastPausedAt: last, cancellations };
}
