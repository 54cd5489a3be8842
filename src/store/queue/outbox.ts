import { sql } from "kysely";
import { MIB } from "../../rules/limits.ts";
import { fitting } from "../../runtime/collections.ts";
import type { Db } from "../db.ts";
import { publish } from "./publish.ts";

/** As much as one group of publishes. */
const EVENTS_PER_DRAIN = 500;
const BYTES_PER_DRAIN = 2 * MIB;

/** Publishes one batch of the events that transactions left in the outbox. True if there may be more. */
export async function drainOutbox(db: Db, now: number): Promise<boolean> {
  // Rows are deleted, and no cursor is kept: one that commits late would fall behind it.
  // Nodes wait for each other's locks, so that events reach ordered lanes in order.
  const outbox = db.sql.selectFrom("outbox").orderBy("id");
  const oldest = outbox.select(["id", sql<number>`octet_length(data)`.as("size")]).limit(EVENTS_PER_DRAIN);
  const ids = fitting(await db.lock(oldest, "outbox", "update").execute(), BYTES_PER_DRAIN).map(
    ({ id }) => id,
  );
  if (ids.length === 0) return false;

  const events = await outbox.selectAll().where(db.oneOf("id", ids)).execute();
  const requests = events.map((event) => [{ ...event, idempotency_key: null }]);
  const { answers } = await publish(db, { requests, now, keptSince: 0, skipSchemas: true });
  await db.sql
    .deleteFrom("outbox")
    .where(db.oneOf("id", ids.slice(0, answers.length)))
    .execute();
  return true;
}
