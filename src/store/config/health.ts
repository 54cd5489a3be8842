import { sql } from "kysely";
import { type DisabledReason, HEALTHY } from "../../rules/health.ts";
import type { Db } from "../db.ts";
import { lockLane, reviseLanes } from "../queue/lanes.ts";
import type { Target } from "../queue/targets.ts";

/** Stores what a settle found. */
export async function recordHealth(db: Db, target: Target, now: number): Promise<void> {
  if (target.disabled_reason) {
    await lockLane(db, target.id);
    await disableEndpoint(db, target.id, target.disabled_reason, now);
  }
  await db.sql
    .updateTable("endpoints")
    .set({
      failing_since: target.failing_since,
      warned: target.warned,
      lost_module: target.lost_module,
      updated_at: now,
    })
    .where("id", "=", target.id)
    .execute();
}

/**
 * The lane must be locked. Its queue could hold millions, so it is not closed here: the epoch rises,
 * and the owner closes the deliveries of earlier epochs in batches, apart from those on the wire.
 */
export async function disableEndpoint(
  db: Db,
  id: string,
  reason: DisabledReason,
  now: number,
): Promise<void> {
  await db.sql
    .updateTable("endpoints")
    .set({ disabled_reason: reason, disabled_at: now, updated_at: now })
    .where("id", "=", id)
    .execute();
  await reviseLanes(db, [{ endpoint_id: id }], {
    enabled: false,
    epoch: sql`epoch + 1`,
    due_at: sql`case when due_at > ${now} then ${now} else due_at end`,
  });
}

/** The lane must be locked. */
export async function enableEndpoint(db: Db, id: string): Promise<void> {
  await db.sql
    .updateTable("endpoints")
    .set({ ...HEALTHY, disabled_at: null })
    .where("id", "=", id)
    .execute();
  await reviseLanes(db, [{ endpoint_id: id }], { enabled: true });
}
