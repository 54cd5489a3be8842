import { pausedSince, readServicePause } from "../config/pauses.ts";
import type { Db } from "../db.ts";
import { unansweredCancellations } from "./cancellations.ts";

/** What a node reads several times a second; see dispatch/lookout.ts. */
export async function lookOut(db: Db, node: string, since: number) {
  const [service, newPauses, cancellations] = await Promise.all([
    readServicePause(db),
    pausedSince(db, since),
    unansweredCancellations(db, node),
  ]);
  return { isServicePaused: service !== undefined, newPauses, cancellations };
}
