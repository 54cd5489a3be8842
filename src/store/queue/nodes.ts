// A node holds one lease, which covers all its lanes: renewing each lane would rewrite thousands of rows.

import { sql } from "kysely";
import type { Db, Writability } from "../db.ts";
import { POLLED } from "./lanes.ts";

const expiry = (db: Db, leaseMs: number) => sql<number>`${db.time} + ${leaseMs}`;

export async function joinNodes(db: Db, node: string, leaseMs: number): Promise<void> {
  await db.sql
    .insertInto("nodes")
    .values({ id: node, stopping: false, expires_at: expiry(db, leaseMs) })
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

/** Other nodes pass no more lanes to this one. */
export async function markStopping(db: Db, node: string): Promise<void> {
  await db.sql.updateTable("nodes").set({ stopping: true }).where("id", "=", node).execute();
}

/** The number of lanes of each node that can take more: it is not stopping, and has `leftMs` of its lease left. */
export async function nodeLoads(db: Db, leftMs: number): Promise<Map<string, number>> {
  const lanes = db.sql
    .selectFrom("lanes")
    .select(sql`count(*)`.as("count"))
    .where("owner", "=", sql.ref<string>("nodes.id"))
    .where("due_at", "is not", null);
  const nodes = await db.sql
    .selectFrom("nodes")
    .select(["id", sql<number>`${lanes}`.as("load")])
    .where("stopping", "=", false)
    .where("expires_at", ">", expiry(db, leftMs))
    .execute();
  return new Map(nodes.map((node) => [node.id, node.load]));
}

export async function leaveNodes(db: Db, node: string): Promise<void> {
  await db.sql.deleteFrom("nodes").where("id", "=", node).execute();
  await freeOrphanedLanes(db);
}

/** Forgets nodes whose lease has run out, and frees their lanes. */
export async function reapNodes(db: Db): Promise<void> {
  await db.sql.deleteFrom("nodes").where("expires_at", "<", db.time).execute();
  await freeOrphanedLanes(db);
}

/** Frees every lane whose owner is a node that is no longer on record. Every node's id sorts after POLLED. */
export async function freeOrphanedLanes(db: Db): Promise<void> {
  const living = db.sql.selectFrom("nodes").select("id");
  const orphans = db.sql
    .selectFrom("lanes")
    .select("endpoint_id")
    .where(sql<boolean>`owner > ${sql.lit(POLLED)} and due_at is not null and owner not in ${living}`)
    .orderBy("endpoint_id");
  const [freed] = await db.sql
    .updateTable("lanes")
    .set({ owner: null, due_at: 0 })
    .where("endpoint_id", "in", db.lock(orphans, "lanes", "update"))
    .returning(["endpoint_id", "account", "version", "owner"])
    .execute();
  // One is enough to make every node look for lanes to claim.
  if (freed) db.wakeups.push(freed);
}

export async function databaseTime(db: Db): Promise<number> {
  return (await db.sql.selectNoFrom(db.time.as("time")).executeTakeFirstOrThrow()).time;
}

export async function ping(db: Db): Promise<Writability> {
  await db.sql.selectFrom("meta").select("name").limit(1).execute();
  return db.writability();
}
