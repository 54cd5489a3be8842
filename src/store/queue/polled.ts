// The lanes of poll endpoints. They are ordered, so their turns become visible in order, however late a publish commits.

import { type SqlBool, sql } from "kysely";
import { isServicePaused } from "../config/pauses.ts";
import type { Db } from "../db.ts";
import { type LockedLane, lockLanesWhere, POLLED } from "./lanes.ts";

/** All that it takes to judge a poll's token. Undefined unless this is a poll endpoint. */
export function findPolled(db: Db, endpointId: string) {
  return db.sql
    .selectFrom("lanes")
    .innerJoin("endpoints", "endpoints.id", "lanes.endpoint_id")
    .select(["lanes.account", "credentials"])
    .where("endpoint_id", "=", endpointId)
    .where("owner", "=", POLLED)
    .executeTakeFirst();
}

export interface PollState {
  /** It changes whenever a poll that found nothing might now find something, or be refused. */
  stamp: string;
  isServicePaused: boolean;
}

/** One statement, however many lanes there are. */
export async function readPollStates(db: Db, endpointIds: string[]): Promise<Map<string, PollState>> {
  const lanes = await db.sql
    .selectFrom("lanes")
    .select(["endpoint_id", "turn", "version", isServicePaused(db).as("paused")])
    .where(db.oneOf("endpoint_id", endpointIds))
    .execute();
  return new Map(
    lanes.map(({ endpoint_id, turn, version, paused }) => [
      endpoint_id,
      { stamp: `${turn} ${version} ${paused}`, isServicePaused: Boolean(paused) },
    ]),
  );
}

/** The oldest pending deliveries. */
export function readPolledQueue(db: Db, endpointId: string, limit: number) {
  return (
    db.sql
      .selectFrom("queue")
      .select(["id", "event_id", "module", "size", "epoch", "turn"])
      .where("endpoint_id", "=", endpointId)
      .orderBy("epoch")
      .orderBy("turn")
      // A limit that PostgreSQL cannot see makes it take the index with this order. By stale statistics it would sort the backlog.
      .limit(sql<number>`(select ${sql.lit(limit)})`)
      .execute()
  );
}

export async function hasEnded(db: Db, deliveryId: string): Promise<boolean> {
  const finished = db.sql.selectFrom("deliveries").select("id").where("id", "=", deliveryId);
  return (await finished.executeTakeFirst()) !== undefined;
}

const isDue = (now: number) => sql<SqlBool>`owner = ${POLLED} and due_at <= ${now}`;

/** Those with a lane that is due. */
export async function accountsWithDuePolled(db: Db, now: number): Promise<string[]> {
  const due = await db.sql.selectFrom("lanes").select("account").distinct().where(isDue(now)).execute();
  return due.map(({ account }) => account);
}

export function lockDuePolled(db: Db, account: string, now: number, limit: number): Promise<LockedLane[]> {
  const own = db.sql.selectFrom("endpoints").select("id").where("account", "=", account);
  const due = db.sql
    .selectFrom("lanes")
    .select("endpoint_id")
    .where("endpoint_id", "in", own)
    .where(isDue(now));
  return lockLanesWhere(db, sql`endpoint_id in ${due.limit(limit)}`);
}

/** The lanes must be locked. */
export function setDueTimes(db: Db, endpointIds: string[], time: number): void {
  if (endpointIds.length === 0) return;
  db.send(db.sql.updateTable("lanes").set({ due_at: time }).where(db.oneOf("endpoint_id", endpointIds)));
}
