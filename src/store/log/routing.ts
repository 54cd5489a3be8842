import { sql } from "kysely";
import type { Db } from "../db.ts";
import { type PageRequest, paged, pageOf } from "../page.ts";

/** A page of an account's endpoints, each with its latest delivery of the event. */
export async function readRecipients(db: Db, event: { id: string; account: string }, request: PageRequest) {
  const latestIn = (table: "queue" | "deliveries") =>
    db.sql
      .selectFrom(table)
      .select("id")
      .where("event_id", "=", event.id)
      .where("endpoint_id", "=", sql.ref<string>("endpoints.id"))
      .orderBy("retry_number", "desc")
      .limit(1);
  const endpoints = db.sql
    .selectFrom("endpoints")
    .select([
      "id",
      "created_at",
      sql<string | null>`coalesce(${latestIn("queue")}, ${latestIn("deliveries")})`.as("delivery_id"),
    ])
    .where("account", "=", event.account);
  return pageOf(await paged(endpoints, "id", request).execute(), "id", request);
}
