// A node holds one lease, which covers all its lanes: renewing each lane would rewrite thousands of rows.

import { sql } from "kysely";
import type { Db } from "../db.ts";
import { endpointIds, lockLanes } from "./lanes.ts";

const expiry = (db: Db, leaseMs: number) => sql<number>`${db.time} + ${leaseMs}`;

export async function joinNodes(db: Db, node: string, leaseMs: number): Promise<void> {
  await db.sql
    .insertInto("nodes")
    .values({ id: node, expires_at: expiry(db, leaseMs) })
    .execute();
}

/** False if the node was given up for dead. Its lanes are then no longer its own. */
export async function renewLease(db: Db, node: string, leaseMs: number): Promise<boolean> {
  const renewed = await db.sql
    .updateTable("nodes")
    .set({ expires_at: expiry(db, leaseMs) })
    .where("id", "=", node)
    .returning("id")
    .execute();
  return renewed.length > 0;
}

export async function leaveNodes(db: Db, node: string): Promise<void> {
  await db.sql.deleteFrom("nodes").where("id", "=", node).execute();
  await reapNodes(db);
}

/** Forgets nodes whose lease has run out, and frees every lane that no living node owns. */
export async function reapNodes(db: Db): Promise<void> {
  await db.sql.deleteFrom("nodes").where("expires_at", "<", db.time).execute();
  const living = db.sql.selectFrom("nodes").select("id");
  const orphans = await lockLanes(db, sql`owner > '' and due_at is not null and owner not in ${living}`);
  if (!orphans[0]) return;
  await db.sql
    .updateTable("lanes")
    .set({ owner: null })
    .where(db.oneOf("endpoint_id", endpointIds(orphans)))
    .execute();
  // One is enough to make every node look for lanes to claim.
  db.wakeups.push({ endpoint_id: orphans[0].endpoint_id, version: orphans[0].version, owner: null });
}

export async function ping(db: Db): Promise<void> {
  await db.sql.selectFrom("meta").select("name").limit(1).execute();
}
