import type { Pems } from "../rules/credentials.ts";
import { checkPems } from "../rules/tls.ts";
import type { Db } from "../store/db.ts";

/** Reading certificates takes milliseconds, so it is done in a planner's thread, where no webhook waits for it. */
export async function checkTls(_db: Db, pems: Pems, now: number) {
  return checkPems(pems, now);
}
