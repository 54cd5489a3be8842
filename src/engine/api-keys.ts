import { type AuditAction, details } from "../rules/audit.ts";
import { notFound } from "../rules/refusal.ts";
import { idsOf } from "../runtime/collections.ts";
import {
  type ApiKey,
  addSecret,
  deleteKeys,
  deleteSecrets,
  findKeyBySecret,
  insertApiKey,
  type KeyRef,
  markSecretsLeaked,
  retireSecret,
  setHint,
} from "../store/access/api-keys.ts";
import { findMember } from "../store/access/members.ts";
import { lockAccount } from "../store/config/accounts.ts";
import { disableEndpoints, subscribedBy } from "../store/config/endpoints.ts";
import type { Db } from "../store/db.ts";
import { reviseAccountLanes } from "../store/queue/lanes.ts";
import { audit, auditNothing } from "./audit.ts";
import { disablingEntry } from "./endpoint-entries.ts";
import { raiseLeak, raiseNotices } from "./notices.ts";
import { readTargets } from "./read-lanes.ts";

/** What is kept of a key's secret: its hash, and its last characters for telling keys apart. */
export interface SecretTrace {
  hash: string;
  hint: string;
}

export async function createApiKey(
  db: Db,
  key: Pick<ApiKey, "id" | "account" | "member" | "name" | "scopes">,
  { hash, hint }: SecretTrace,
  now: number,
): Promise<{ record?: ApiKey }> {
  await lockAccount(db, key.account);
  if (!(await findMember(db, key.account, key.member))) throw notFound("member", "member");
  await addSecret(db, key, hash);
  auditKey(db, "api_key.created", key, { member: key.member, name: key.name, scopes: key.scopes });
  return { record: await insertApiKey(db, { ...key, hint, created_at: now, updated_at: now }) };
}

/** The old secret lasts until `graceUntil`. With null, every old one ends now and the key's endpoints stop. */
export async function rotateApiKey(
  db: Db,
  key: KeyRef,
  { hash, hint }: SecretTrace,
  graceUntil: number | null,
  now: number,
): Promise<{ record?: ApiKey; stopped: string[] }> {
  await lockAccount(db, key.account);
  const record = await setHint(db, key.id, hint, now);
  if (!record) throw notFound("API key");
  if (graceUntil === null) deleteSecrets(db, [key.id]);
  else retireSecret(db, key.id, graceUntil, now);
  await addSecret(db, key, hash);
  auditKey(db, "api_key.rotated", key, { mode: graceUntil === null ? "stop_now" : "grace" });
  return { record, stopped: graceUntil === null ? await stopEndpoints(db, key, now) : [] };
}

/** Returns the endpoints that the key subscribed, which now receive nothing. */
export async function revokeApiKey(db: Db, key: KeyRef): Promise<string[]> {
  if (!(await lockAccount(db, key.account))) throw notFound("API key");
  await reviseAccountLanes(db, key.account);
  deleteKeys(db, [key.id]);
  auditKey(db, "api_key.revoked", key);
  return idsOf(await subscribedBy(db, key.account, { key: key.id }));
}

/** Revokes the key that this secret opens, stops its endpoints and tells the account. Undefined if it opens none. */
export async function revokeLeakedKey(db: Db, hash: string, now: number): Promise<KeyRef | undefined> {
  const found = await findKeyBySecret(db, hash, now);
  if (found) await lockAccount(db, found.account);
  // Again under the lock, since another report of it may have come first.
  const key = found && (await findKeyBySecret(db, hash, now));
  if (!key) return void auditNothing(db);

  auditKey(db, "api_key.revoked", key, { reason: "leaked" });
  await markSecretsLeaked(db, key.id);
  deleteKeys(db, [key.id]);
  await stopEndpoints(db, key, now);
  await raiseLeak(db, key, now);
  return key;
}

/** Whoever had the key may have pointed these anywhere, so even a disabled one is marked. */
async function stopEndpoints(db: Db, key: KeyRef, now: number): Promise<string[]> {
  const reason = "emergency_key_rotation";
  await reviseAccountLanes(db, key.account);
  const endpoints = await subscribedBy(db, key.account, { key: key.id });
  const unmarked = endpoints.filter((endpoint) => endpoint.disabled_reason !== reason);
  const targets = [...(await readTargets(db, idsOf(unmarked))).values()];
  await disableEndpoints(db, idsOf(targets), reason, now);
  audit(db, ...targets.map((target) => disablingEntry(target, target.disabled_reason, reason)));
  await raiseNotices(
    db,
    targets.map((target) => ({ target, notice: { type: "endpoint.disabled", reason } })),
    now,
  );
  return idsOf(endpoints);
}

function auditKey(db: Db, action: AuditAction, { id, account, member }: KeyRef, facts = {}): void {
  audit(db, { action, account, target_id: id, member, changes: details(facts) });
}
