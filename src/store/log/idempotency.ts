import { sql } from "kysely";
import { distinct } from "../../runtime/collections.ts";
import type { Db } from "../db.ts";
import type { NewEvent } from "../tables.ts";
import { isKept } from "./events.ts";

export type KeyedEvent = NewEvent & { deliveries: number };

/** The kept events that hold any of these stored keys. An expired event that awaits the purge gives its key up. */
export async function eventsByKey(
  db: Db,
  keys: string[],
  keptSince: number,
): Promise<Map<string, KeyedEvent>> {
  if (keys.length === 0) return new Map();
  const firstDeliveries = (table: "queue" | "deliveries") =>
    db.sql
      .selectFrom(table)
      .select((eb) => eb.fn.countAll().as("count"))
      .where("event_id", "=", sql.ref<string>("events.id"))
      .where("retry_number", "=", 0);
  const events = await db.sql
    .selectFrom("events")
    .selectAll()
    .select(sql<number>`${firstDeliveries("queue")} + ${firstDeliveries("deliveries")}`.as("deliveries"))
    .select((eb) => isKept(eb, keptSince).as("kept"))
    .where(db.oneOf("idempotency_key", distinct(keys)))
    .where("idempotency_key", "is not", null)
    .execute();

  const expired = events.filter((event) => !event.kept).map((event) => event.id);
  if (expired.length > 0) {
    await db.sql
      .updateTable("events")
      .set({ idempotency_key: null })
      .where(db.oneOf("id", expired))
      .execute();
  }
  return new Map(
    events.flatMap((event) => (event.kept && event.idempotency_key ? [[event.idempotency_key, event]] : [])),
  );
}
