// An index finds entries by one field. The other filters, and who may read what, are then applied to a stretch at a
// time. A page ends after so many stretches, even if it is short.

import type { Caller } from "../rules/access.ts";
import { ACTOR_KINDS, erasedName, seesEntry } from "../rules/audit.ts";
import { firstIdAt } from "../rules/ids.ts";
import { type Lead, readEntryHeads, readEntryPage } from "../store/access/audit-log.ts";
import type { Db } from "../store/db.ts";
import { narrowest } from "../store/log/conditions.ts";
import type { PageRequest, Sized } from "../store/page.ts";
import type { View } from "../store/view.ts";

const ENTRIES_PER_STRETCH = 250;
const MOST_STRETCHES = 20;

export interface AuditFilter extends PageRequest {
  target_id?: string;
  actor?: string;
  action?: string;
  since?: number;
  until?: number;
}

export async function listAuditLog(
  db: Db,
  { account, keptSince }: View,
  caller: Caller,
  filter: AuditFilter,
) {
  const { actor, action, since = 0, until, limit } = filter;
  const above = firstIdAt("aud", Math.max(keptSince, since));
  const found: Sized[] = [];
  let { below } = narrowest(
    [],
    [filter.cursor, until === undefined ? undefined : firstIdAt("aud", until + 1)],
  );
  for (let stretches = 1; ; stretches++) {
    const reads = leadsOf(account, filter).map((lead) =>
      readEntryHeads(db, account, lead, { above, below }, ENTRIES_PER_STRETCH),
    );
    const heads = (await Promise.all(reads)).flat().sort((a, b) => (a.id < b.id ? 1 : -1));
    for (const head of heads.slice(0, ENTRIES_PER_STRETCH)) {
      const matches =
        (actor === undefined || actor === head.actor || actor === head.actor_kind) &&
        head.action === (action ?? head.action);
      if (matches && seesEntry(caller, head)) found.push({ key: head.id, size: head.size });
    }
    below = heads[ENTRIES_PER_STRETCH - 1]?.id;
    if (below && found.length <= limit && stretches < MOST_STRETCHES) continue;
    const page = await readEntryPage(db, found, filter);
    return page.has_more || !below ? page : { ...page, has_more: true, next_cursor: below };
  }
}

/** The searches that together have every entry of the filter's target. */
function leadsOf(account: string | null, { target_id, actor, action }: AuditFilter): (Lead | undefined)[] {
  if (account !== null) return [target_id === undefined ? undefined : ["target_id", target_id]];
  if (target_id !== undefined) return [target_id, erasedName(target_id)].map((id) => ["target_id", id]);
  // The index has an actor under its kind only if it has no id, as these two never do.
  const isKind = ACTOR_KINDS.some((kind) => kind === actor && kind !== "relay" && kind !== "admin_key");
  if (actor !== undefined && !isKind) return [["actor", actor]];
  return [action === undefined ? undefined : ["action", action]];
}
