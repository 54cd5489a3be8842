// Stats are read from rollups by endpoint and module. A settle only appends one row of tallies, which is
// cheap and as durable as the attempts themselves; they are folded into the rollups a moment later.

import { sql } from "kysely";
import { newId } from "../../rules/ids.ts";
import type { Db } from "../db.ts";
import { PURGE_BATCH } from "../log/purge.ts";
import type { RollupRow, Tally } from "../tables.ts";
import { SPANS, type Span } from "./spans.ts";

/** Each holds a settle's worth, so a fold sees some thousands of attempts. */
const TALLIES_PER_FOLD = 50;

const KEY = ["span", "account", "at", "endpoint_id", "module"] as const;

export async function appendTallies(db: Db, tallies: Tally[], now: number): Promise<void> {
  if (tallies.length === 0) return;
  // Not `insertAll`, through which PostgreSQL would store JSON text as one JSON string.
  await db.sql
    .insertInto("tallies")
    .values({ id: newId("pos", now), attempts: JSON.stringify(tallies) })
    .execute();
}

/** True if there may be more. */
export async function foldTallies(db: Db): Promise<boolean> {
  const oldest = db.sql.selectFrom("tallies").select("id").orderBy("id").limit(TALLIES_PER_FOLD);
  const taken = await db.sql
    .deleteFrom("tallies")
    .where("id", "in", db.lock(oldest, "tallies", "update"))
    .returning("attempts")
    .execute();
  if (taken.length === 0) return false;

  const tallies = taken.flatMap((row) => row.attempts);
  const ids = [...new Set(tallies.map((tally) => tally[1]))];
  // Locked, or an endpoint could be deleted and erased before its rollups are written, and they would stay.
  const living = db.sql.selectFrom("endpoints").select("id").where(db.oneOf("id", ids)).orderBy("id");
  const isLiving = new Set((await db.lock(living, "endpoints", "key share").execute()).map(({ id }) => id));
  await addToRollups(
    db,
    tallies.filter((tally) => isLiving.has(tally[1])),
    SPANS,
  );
  return taken.length === TALLIES_PER_FOLD;
}

export function addToRollups(db: Db, tallies: Tally[], spans: Span[]): Promise<void> {
  return db.insertAll(
    "rollups",
    rollUp(tallies, spans),
    `on conflict (${KEY}) do update set
       succeeded = rollups.succeeded + excluded.succeeded, failed = rollups.failed + excluded.failed,
       total_ms = rollups.total_ms + excluded.total_ms,
       max_ms = case when rollups.max_ms > excluded.max_ms then rollups.max_ms else excluded.max_ms end`,
  );
}

/** In key order, so that two nodes lock rows the same way round. */
function rollUp(tallies: Tally[], spans: Span[]): RollupRow[] {
  const rows = new Map<string, RollupRow>();
  for (const [account, endpoint_id, module, startedAt, succeeded, ms] of tallies) {
    for (const { stepMs: span } of spans) {
      const at = startedAt - (startedAt % span);
      const key = `${span} ${at} ${endpoint_id} ${module}`;
      const row = rows.get(key) ?? {
        span,
        account,
        at,
        endpoint_id,
        module,
        succeeded: 0,
        failed: 0,
        total_ms: 0,
        max_ms: 0,
      };
      row[succeeded ? "succeeded" : "failed"]++;
      row.total_ms += ms;
      row.max_ms = Math.max(row.max_ms, ms);
      rows.set(key, row);
    }
  }
  return [...rows].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, row]) => row);
}

/** Deletes one batch of each span's old rollups. True if there may be more. */
export async function purgeRollups(db: Db, cutoff: number, now: number): Promise<boolean> {
  let more = false;
  for (const { stepMs, rangeMs } of SPANS) {
    const old = db.sql
      .selectFrom("rollups")
      .select(KEY)
      .where("span", "=", stepMs)
      .where("at", "<=", Math.max(cutoff, now - rangeMs) - stepMs)
      .limit(PURGE_BATCH);
    const deleted = await db.sql
      .deleteFrom("rollups")
      .where(sql<boolean>`(${sql.raw(KEY.join())}) in ${old}`)
      .returning("at")
      .execute();
    more ||= deleted.length === PURGE_BATCH;
  }
  return more;
}
