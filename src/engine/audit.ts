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

/** A stolen or careless key can use up the day. Someone who signs in must still be able to put right what it did. */
const SIGN_IN_LEEWAY = 2;

/** There can be no more of these than there were keys and sign-ins. */
const UNLIMITED: AuditAction[] = ["api_key.revoked", "sign_in.ended"];

export async function audited<Result>(db: Db, name: string, author: Author, change: () => Promise<Result>) {
  trails.set(db, undefined);
  try {
    const result = await change();
    const entries = trails.get(db);
    if (!entries) throw new Error(`${name} must call audit, or auditNothing if it changed nothing`);
    if (isCustomer(author.actor)) await checkDailyLimit(db, entries, author);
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
async function checkDailyLimit(db: Db, entries: Entry[], { actor, at }: Author): Promise<void> {
  const account = entries[0]?.account;
  if (!account || entries.some(({ action }) => UNLIMITED.includes(action))) return;
  const characters = JSON.stringify(entries.map(({ changes, modules }) => [changes, modules])).length;
  const weight = entries.length + Math.floor(characters / CHARACTERS_PER_ENTRY);
  const most = LIMITS.changesPerDay * (actor.kind === "api_key" ? 1 : SIGN_IN_LEEWAY);
  if ((await addAuditUse(db, account, Math.floor(at / DAY), weight)) <= most) return;
  const message = `This account has made ${most.toLocaleString("en")} changes today. Try again after midnight UTC, or ask the operator.`;
  throw new Refusal("rate_limited", message);
}
