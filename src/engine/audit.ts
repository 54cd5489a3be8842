// Every transaction that a request makes runs through `audited`, which writes its entries in that same transaction.
// One that has not said what it changed is rolled back. So a new route that forgets the audit log fails at once.

import {
  type Actor,
  type AuditAction,
  type Author,
  type Changes,
  isCustomer,
  LONGEST_VALUE,
  RELAY,
} from "../rules/audit.ts";
import { DAY } from "../rules/duration.ts";
import { newId } from "../rules/ids.ts";
import { LIMITS } from "../rules/limits.ts";
import { ALL_MODULES, type Modules } from "../rules/modules.ts";
import { Refusal } from "../rules/refusal.ts";
import { addAuditUse } from "../store/access/audit-log.ts";
import type { Db } from "../store/db.ts";

export interface Entry {
  action: AuditAction;
  /** Null for what belongs to no account, which only the operator reads. */
  account: string | null;
  target_id: string | null;
  /** Never a secret, and never an event's data. */
  changes?: Changes;
  /** These two narrow who reads it; see `seesEntry`. */
  member?: string | null;
  modules?: Modules;
  /** If it is not the caller. */
  actor?: Actor;
}

/** By connection, the entries of the transaction that it is running. Undefined until that has accounted for itself. */
const trails = new WeakMap<Db, Entry[] | undefined>();

/** An entry counts once more toward the daily limit for this many characters of changes. */
const CHARACTERS_PER_ENTRY = 500;

/** Whoever has used up the day with a stolen key must not keep its owner from ending it. Times the daily limit. */
const LEEWAY: Partial<Record<AuditAction, number>> = {
  "api_key.rotated": 2,
  "api_key.revoked": Infinity,
  "sign_in.ended": Infinity,
};

export async function audited<Result>(db: Db, name: string, author: Author, change: () => Promise<Result>) {
  trails.set(db, undefined);
  try {
    const result = await change();
    const entries = trails.get(db);
    if (!entries) throw new Error(`${name} must call audit, or auditNothing if it changed nothing`);
    if (isCustomer(author.actor)) await checkDailyLimit(db, entries, author.at);
    await write(db, entries, author);
    return result;
  } finally {
    trails.delete(db);
  }
}

export function audit(db: Db, ...entries: Entry[]): void {
  if (!trails.has(db)) throw new Error("This change has no author. Only a request can make it");
  trails.set(db, [...(trails.get(db) ?? []), ...entries]);
}

/** For a call that turned out to change nothing, or that only goes on with what an earlier entry tells of. */
export function auditNothing(db: Db): void {
  audit(db);
}

/** Saving the same values again makes no entry. */
export function auditIfChanged(db: Db, entry: Entry & { changes: Changes }): void {
  audit(db, ...(Object.keys(entry.changes).length > 0 ? [entry] : []));
}

/** For what Relay does with no request behind it. */
export function auditRelay(db: Db, entries: Entry[], now: number): Promise<void> {
  return write(db, entries, { actor: RELAY, at: now });
}

function write(db: Db, entries: Entry[], author: Author): Promise<void> {
  const rows = entries.map(
    ({ actor = author.actor, changes = {}, member = null, modules = [], ...entry }) => ({
      id: newId("aud", author.at),
      ...entry,
      actor_kind: actor.kind,
      actor_id: actor.id,
      actor: actor.id ?? actor.kind,
      member,
      modules: db.json(String(modules).length > LONGEST_VALUE ? ALL_MODULES : modules),
      changes: JSON.stringify(changes),
      created_at: author.at,
    }),
  );
  return db.insertAll("audit_log", rows);
}

/** Entries are kept for long, so without a limit one careless script could fill the disk. */
async function checkDailyLimit(db: Db, entries: Entry[], now: number): Promise<void> {
  const account = entries[0]?.account;
  if (!account) return;
  const characters = JSON.stringify(entries.map(({ changes, modules }) => [changes, modules])).length;
  const weight = entries.length + Math.floor(characters / CHARACTERS_PER_ENTRY);
  const leeway = Math.max(...entries.map(({ action }) => LEEWAY[action] ?? 1));
  if ((await addAuditUse(db, account, Math.floor(now / DAY), weight)) <= LIMITS.changesPerDay * leeway)
    return;
  const most = LIMITS.changesPerDay.toLocaleString("en");
  const message = `An account can make ${most} changes a day, and this one has. Try again after midnight UTC, or ask the operator.`;
  throw new Refusal("rate_limited", message);
}
