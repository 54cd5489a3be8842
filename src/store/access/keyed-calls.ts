// A call with an Idempotency-Key is recorded in the transaction in which it acts. So whatever is lost on
// the way, either both happened or neither did, and a repeat on any node can tell which.

import { createEndpoint } from "../config/endpoints.ts";
import { type Replacement, rotateSecret } from "../config/secrets.ts";
import type { Db } from "../db.ts";
import { resend } from "../queue/resend.ts";
import { createReplay } from "../replays/replays.ts";
import type { KeyedCallRow } from "../tables.ts";
import { createApiKey, revokeApiKey, rotateApiKey } from "./api-keys.ts";
import { removeMember } from "./members.ts";
import { createLink } from "./sign-ins.ts";

/**
 * The operations that a repeat would do twice, or whose answer it would lose. What they return is stored in
 * the clear, so none returns a secret. A result's `record`, a whole endpoint or key, is for the first call
 * only: it can take 200 KB, with which cheap calls could fill the disk.
 */
export const ACTIONS = {
  createEndpoint,
  rotateSecret,
  resend,
  createReplay,
  createApiKey,
  rotateApiKey,
  revokeApiKey,
  removeMember,
  createLink,
};

export type Action = keyof typeof ACTIONS;

export function findKeyedCall(db: Db, id: string, now: number): Promise<KeyedCallRow | undefined> {
  return db.sql
    .selectFrom("keyed_calls")
    .selectAll()
    .where("id", "=", id)
    .where("expires_at", ">", now)
    .executeTakeFirst();
}

/** Acts and records the call, unless its key is taken. Returns the call that holds the key. */
export async function actOnce(
  db: Db,
  call: Omit<KeyedCallRow, "result">,
  action: Action,
  args: unknown[],
  now: number,
): Promise<KeyedCallRow> {
  const fresh = { ...call, result: "null" };
  // First, so that a twin on another node waits here until this transaction has ended.
  const claimed = await db.sql
    .insertInto("keyed_calls")
    .values(fresh)
    .onConflict((conflict) =>
      conflict.column("id").doUpdateSet(fresh).where("keyed_calls.expires_at", "<=", now),
    )
    .returning("id")
    .executeTakeFirst();
  if (!claimed)
    return db.sql.selectFrom("keyed_calls").selectAll().where("id", "=", call.id).executeTakeFirstOrThrow();

  const act = ACTIONS[action] as (db: Db, ...args: unknown[]) => Promise<unknown>;
  const result = (await act(db, ...args)) ?? null;
  const stored = JSON.stringify(result, (field, value) => (field === "record" ? undefined : value));
  await db.sql.updateTable("keyed_calls").set({ result: stored }).where("id", "=", call.id).execute();
  return { ...call, result: JSON.stringify(result) };
}

/** Replaces only memos that are still as they were read. */
export async function replaceMemos(db: Db, replacements: Replacement[]): Promise<void> {
  for (const { id, from, to } of replacements) {
    await db.sql
      .updateTable("keyed_calls")
      .set({ memo: to })
      .where("id", "=", id)
      .where("memo", "=", from)
      .execute();
  }
}
