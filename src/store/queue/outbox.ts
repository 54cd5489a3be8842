import { sql } from "kysely";
import { MIB } from "../../rules/limits.ts";
import { fitting } from "../../runtime/collections.ts";
import type { Db } from "../db.ts";
import { rejectEvent } from "../log/rejected.ts";
import type { Tables } from "../tables.ts";
import { publish } from "./publish.ts";

/** As much as one group of publishes. */
const EVENTS_PER_DRAIN = 500;
const BYTES_PER_DRAIN = 2 * MIB;

/** Publishes one batch of the events that transactions left in the outbox. True if there may be more. */
export async function drainOutbox(db: Db, now: number, keptSince: number): Promise<boolean> {
  // Rows are deleted, and no cursor is kept: one that commits late would fall behind it.
  // Nodes wait for each other's locks, so that events reach ordered lanes in order.
  const outbox = db.sql.selectFrom("outbox").orderBy("id");
  const oldest = outbox.select(["id", sql<number>`octet_length(data)`.as("size")]).limit(EVENTS_PER_DRAIN);
  const ids = fitting(await db.lock(oldest, "outbox", "update").execute(), BYTES_PER_DRAIN).map(
    ({ id }) => id,
  );
  if (ids.length === 0) return false;

  const events = await db.sql
    .selectFrom("outbox")
    .leftJoin("outbox_keys", "outbox_keys.id", "outbox.id")
    .selectAll("outbox")
    .select("idempotency_key")
    .where(db.oneOf("outbox.id", ids))
    .orderBy("outbox.id")
    .execute();
  const { answers } = await publish(db, { requests: events.map((event) => [event]), now, keptSince });

  const arrivals: Tables["arrivals"][] = [];
  for (const [index, event] of events.entries()) {
    const answer = answers[index];
    if (!answer) break;
    const { id, account, created_at } = event;
    if (!Array.isArray(answer)) await rejectEvent(db, event, answer, now);
    // The database's clock gave `created_at`, and may be ahead of this node's.
    else if (!answer[0]?.duplicate)
      arrivals.push({ id, account, created_at, updated_at: Math.max(now, created_at) });
  }
  await db.insertAll("arrivals", arrivals);
  const done = db.oneOf("id", ids.slice(0, answers.length));
  for (const table of ["outbox", "outbox_keys"] as const)
    await db.sql.deleteFrom(table).where(done).execute();
  return true;
}
