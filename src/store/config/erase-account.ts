import type { Db, ScrubState } from "../db.ts";
import { deleteEvents } from "../log/events.ts";
import { eraseMarks } from "../log/marks-upkeep.ts";
import { deleteBatch, eraseDeletedEndpoints, PURGE_BATCH } from "../log/purge.ts";
import { foldTallies } from "../stats/rollups.ts";
import { inAccount } from "../view.ts";
import { lockAccount, reviseAccountLanes } from "./accounts.ts";
import { deleteEndpoint } from "./endpoints.ts";

/**
 * One step of erasing an account: its people and endpoints, then its history a batch at a time. True
 * while more remains. The account itself goes last, so an erasure that is cut short can be asked for again.
 */
export async function eraseAccount(db: Db, account: string): Promise<boolean> {
  await lockAccount(db, account);
  for (const table of ["replays", "sign_ins", "key_secrets", "api_keys", "members"] as const) {
    await db.sql.deleteFrom(table).where("account", "=", account).execute();
  }
  for (const lane of await reviseAccountLanes(db, account)) await deleteEndpoint(db, lane.endpoint_id);
  if (await eraseDeletedEndpoints(db, account)) return true;

  const events = db.sql.selectFrom("events").select("id").where("account", "=", account).limit(PURGE_BATCH);
  if ((await deleteEvents(db, (eb) => eb("id", "in", events))) === PURGE_BATCH) return true;
  if (await eraseMarks(db, account)) return true;
  for (const table of ["rejected_events", "keyed_calls"] as const) {
    if (await deleteBatch(db, table, inAccount({ account }))) return true;
  }

  // Folding drops the tallies of endpoints that no longer exist.
  if (await foldTallies(db)) return true;
  for (const table of ["mail", "outbox", "outbox_keys", "leaked_secrets"] as const) {
    await db.sql.deleteFrom(table).where("account", "=", account).execute();
  }
  await db.sql.deleteFrom("accounts").where("id", "=", account).execute();
  db.scrubber?.request();
  return false;
}

export async function scrubFiles(db: Db): Promise<ScrubState> {
  return db.scrubber?.step() ?? "idle";
}
