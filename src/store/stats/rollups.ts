// Stats are read from rollups by endpoint and module. A settle only appends one row of tallies, which is
// cheap and as durable as the attempts themselves; they are folded into the rollups a moment later.

import { sql } from "kysely";
import { newId } from "../../rules/ids.ts";
import { fitting, idsOf } from "../../runtime/collections.ts";
import type { Db } from "../db.ts";
import type { RollupRow, Tally } from "../tables.ts";
import { SPANS, type Span } from "./spans.ts";

/** Some hundreds of attempts, which at worst are each of another endpoint. */
const BYTES_PER_FOLD = 48 * 1024;
const TALLIES_PER_FOLD = 100;

const KEY = ["span", "account", "at", "endpoint_id", "module"] as const;

export function appendTallies(db: Db, tallies: Tally[], now: number): void {
  if (tallies.length === 0) return;
  db.send(db.sql.insertInto("tallies").values({ id: newId("pos", now), attempts: JSON.stringify(tallies) }));
}

/** True if there may be more. */
export async function foldTallies(db: Db): Promise<boolean> {
  const oldest = db.sql
    .selectFrom("tallies")
    .select(["id", sql<number>`${db.bytesIn("attempts")}`.as("size")])
    .orderBy("id")
    .limit(TALLIES_PER_FOLD);
  const found = await db.lock(oldest, "tallies", "update").execute();
  if (found.length === 0) return false;
  const taken = await db.sql
    .deleteFrom("tallies")
    .where(db.oneOf("id", idsOf(fitting(found, BYTES_PER_FOLD))))
    .returning("attempts")
    .execute();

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
  return taken.length < found.length || found.length === TALLIES_PER_FOLD;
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
    for (const { ms: span } of spans) {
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
