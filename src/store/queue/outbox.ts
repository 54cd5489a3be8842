import type { Db } from "../db.ts";
import { publish } from "./publish.ts";

const EVENTS_PER_DRAIN = 200;

/** Publishes one batch of the events that transactions left in the outbox. True if there may be more. */
export async function drainOutbox(db: Db, now: number): Promise<boolean> {
  // Rows are deleted, and no cursor is kept: one that commits late would fall behind it.
  const oldest = db.sql.selectFrom("outbox").selectAll().orderBy("id").limit(EVENTS_PER_DRAIN);
  const events = await db.lock(oldest, "outbox", "update", { skipLocked: true }).execute();
  if (events.length === 0) return false;

  const requests = events.map((event) => [{ ...event, idempotency_key: null }]);
  const { answers } = await publish(db, { requests, now, keptSince: 0 });
  const published = events.slice(0, answers.length).map((event) => event.id);
  await db.sql.deleteFrom("outbox").where(db.oneOf("id", published)).execute();
  return true;
}
