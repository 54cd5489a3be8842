import { sql } from "kysely";
import { LIMITS } from "../../rules/limits.ts";
import type { Db } from "../db.ts";
import type { CancellationRow } from "../tables.ts";

export function unansweredCancellations(db: Db, node: string): Promise<CancellationRow[]> {
  const own = db.sql.selectFrom("cancellations").selectAll().where("node", "=", node);
  return own.where("on_the_wire", "is", null).limit(LIMITS.endpointsPerAccount).execute();
}

/** An attempt that the node no longer has under way may have been recorded since the cancellation, and counts too. */
export async function answerCancellations(db: Db, deliveryIds: string[], underWay: string[]): Promise<void> {
  const recorded = db.sql
    .selectFrom("deliveries")
    .select("deliveries.attempts")
    .where("id", "=", sql.ref<string>("cancellations.delivery_id"));
  await db.sql
    .updateTable("cancellations")
    .set({
      on_the_wire: sql`${db.oneOf("delivery_id", underWay)} or coalesce(${recorded} > cancellations.attempts, false)`,
    })
    .where(db.oneOf("delivery_id", deliveryIds))
    .where("on_the_wire", "is", null)
    .execute();
}

/** A delivery whose lane had no owner has none. */
export function readCancellations(db: Db, deliveryIds: string[]): Promise<CancellationRow[]> {
  return db.sql.selectFrom("cancellations").selectAll().where(db.oneOf("delivery_id", deliveryIds)).execute();
}
