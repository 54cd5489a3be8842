import { erasedName } from "../rules/audit.ts";
import { deleteAccount, lockAccount } from "../store/config/accounts.ts";
import { endpointIdsAfter, removeEndpoints } from "../store/config/endpoints.ts";
import type { Db, ScrubState } from "../store/db.ts";
import { type AccountTable, eraseDeletedEndpoints, eraseSlice } from "../store/log/erasure.ts";
import { eraseMarks } from "../store/log/marks-upkeep.ts";
import { endpointIds, lockLanes } from "../store/queue/lanes.ts";
import { foldTallies } from "../store/stats/rollups.ts";
import { audit, auditNothing } from "./audit.ts";

/** Each may have a thousand subscriptions to delete. */
const ENDPOINTS_PER_STEP = 10;

/**
 * One short step of erasing an account. True while more remains. The account itself goes last, so an erasure
 * that is cut short can be asked for again.
 */
export async function eraseAccount(db: Db, account: string, isFirstStep: boolean): Promise<boolean> {
  async function erase(...tables: AccountTable[]): Promise<boolean> {
    for (const table of tables) if (await eraseSlice(db, table, account)) return true;
    return false;
  }

  await lockAccount(db, account);
  if (isFirstStep) audit(db, { action: "account.erased", account: null, target_id: erasedName(account) });
  else auditNothing(db);
  // First whatever could add to the account meanwhile.
  if (await erase("sign_ins", "key_secrets", "replays")) return true;

  const lanes = await lockLanes(db, await endpointIdsAfter(db, account, "", ENDPOINTS_PER_STEP));
  if (lanes.length > 0) await removeEndpoints(db, account, endpointIds(lanes));
  if (lanes.length === ENDPOINTS_PER_STEP) return true;

  // Subscribers go after their endpoints, which would otherwise report that they had lost their access.
  if (await erase("api_keys", "members", "rollups", "replay_results")) return true;
  if (await eraseDeletedEndpoints(db, account)) return true;
  if (await erase("events", "rejected_events", "keyed_calls")) return true;
  if (await eraseMarks(db, account)) return true;
  // Folding drops the tallies of endpoints that no longer exist.
  if (await foldTallies(db)) return true;
  if (await erase("mail", "outbox", "outbox_keys", "leaked_secrets", "audit_log", "audit_use")) return true;

  await deleteAccount(db, account);
  db.scrubber?.request();
  return false;
}

export async function scrubFiles(db: Db): Promise<ScrubState> {
  return db.scrubber?.step() ?? "idle";
}
