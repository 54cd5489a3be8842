import { type SqlBool, sql } from "kysely";
import {
  type Pausable,
  type Pause,
  type Pauser,
  type PauseScope,
  SERVICE,
  scopeOf,
} from "../../rules/pauses.ts";
import { distinct } from "../../runtime/collections.ts";
import type { Db } from "../db.ts";
import type { Tables } from "../tables.ts";

/** The service's pause is a row of `meta`, which every format has. So a backup of any format can be given one. */
export const SERVICE_PAUSE = "paused_at";

const servicePause = (db: Db) => db.sql.selectFrom("meta").select("value").where("name", "=", SERVICE_PAUSE);

export const isServicePaused = (db: Db) => sql<SqlBool>`exists ${servicePause(db)}`;

/** For a query of `lanes`: whether a row's endpoint or its account is paused. */
export function isLanePaused(db: Db) {
  const pauses = db.sql
    .selectFrom("pauses")
    .select("paused_at")
    .where("pauses.account", "=", sql.ref<string>("lanes.account"))
    .where(sql<SqlBool>`pauses.endpoint_id in ('', lanes.endpoint_id)`);
  return sql<SqlBool>`exists ${pauses}`;
}

export async function readServicePause(db: Db): Promise<Pause | undefined> {
  const row = await servicePause(db).executeTakeFirst();
  return row && { ...SERVICE, paused_by: "operator", paused_at: Number(row.value) };
}

/** The pauses that are over any of the subjects, the service's included. */
export async function readPauses(db: Db, subjects: Pausable[]): Promise<Pause[]> {
  const among = (column: keyof Pausable) => db.oneOf(column, distinct(subjects.map((each) => each[column])));
  const pauses = db.sql.selectFrom("pauses").selectAll();
  const found = await Promise.all([
    readServicePause(db),
    pauses.where(among("account")).where("endpoint_id", "=", "").execute(),
    pauses.where(among("endpoint_id")).where(sql<SqlBool>`endpoint_id > ''`).execute(),
  ]);
  return found.flatMap((some) => some ?? []);
}

/** Over an existing pause, it changes only whose it is. */
export function savePause(db: Db, pause: Pause): void {
  if (scopeOf(pause) === "service") {
    const row = { name: SERVICE_PAUSE, value: String(pause.paused_at) };
    db.send(
      db.sql
        .insertInto("meta")
        .values(row)
        .onConflict((conflict) => conflict.doNothing()),
    );
    return;
  }
  db.send(
    db.sql
      .insertInto("pauses")
      .values(pause)
      .onConflict((conflict) =>
        conflict.columns(["account", "endpoint_id"]).doUpdateSet({ paused_by: pause.paused_by }),
      ),
  );
}

/** False if another transaction has just done so. */
export async function deletePause(db: Db, { account, endpoint_id }: Pausable): Promise<boolean> {
  const deleted = account
    ? db.sql
        .deleteFrom("pauses")
        .where("account", "=", account)
        .where("endpoint_id", "=", endpoint_id)
        .returning("account")
    : db.sql.deleteFrom("meta").where("name", "=", SERVICE_PAUSE).returning("name");
  return (await deleted.execute()).length > 0;
}

/** The enabled endpoints that a pause on this is over, and that are in a spell of failures. */
export function failingWithin(db: Db, { account, endpoint_id }: Pausable) {
  return db.sql
    .selectFrom("endpoints")
    .select(["id as endpoint_id", "account", "failing_since"])
    .where("failing_since", "is not", null)
    .where("disabled_reason", "is", null)
    .$if(account !== "", (endpoints) => endpoints.where("account", "=", account))
    .$if(endpoint_id !== "", (endpoints) => endpoints.where("id", "=", endpoint_id))
    .$narrowType<{ failing_since: number }>()
    .execute();
}

/** Keeps the service from being resumed until the transaction ends, or waits for a resume that is under way. */
export async function holdServicePause(db: Db): Promise<void> {
  await db.lock(servicePause(db), "meta", "key share").execute();
}

export function addPausedTime(db: Db, rows: Tables["paused_time"][]): Promise<void> {
  const earlier =
    "case when paused_time.failing_since = excluded.failing_since then paused_time.paused_ms else 0 end";
  const sums = `failing_since = excluded.failing_since, paused_ms = ${earlier} + excluded.paused_ms`;
  return db.insertAll("paused_time", rows, `on conflict (endpoint_id) do update set ${sums}`);
}

/** For a query of `endpoints`: how much of a row's present spell of failures was paused. */
export function pausedMs(db: Db) {
  const spell = db.sql
    .selectFrom("paused_time")
    .select("paused_ms")
    .where("paused_time.endpoint_id", "=", sql.ref<string>("endpoints.id"))
    .where("paused_time.failing_since", "=", sql.ref<number>("endpoints.failing_since"));
  return sql<number>`coalesce(${spell}, 0)`.as("paused_ms");
}

/** By endpoint. */
export async function readPausedMs(db: Db, endpointIds: string[]): Promise<Map<string, number>> {
  const endpoints = db.sql
    .selectFrom("endpoints")
    .select(["id", pausedMs(db)])
    .where(db.oneOf("id", endpointIds));
  return new Map((await endpoints.execute()).map(({ id, paused_ms }) => [id, paused_ms]));
}

/** The accounts and endpoints whose pauses began after a time. */
export function pausedSince(db: Db, time: number): Promise<Pausable[]> {
  return db.sql
    .selectFrom("pauses")
    .select(["account", "endpoint_id"])
    .where("paused_at", ">", time)
    .execute();
}

export interface PauseCount {
  scope: PauseScope;
  paused_by: Pauser;
  count: number;
  /** When the oldest of them began. */
  since: number;
}

/** It leaves out those that would be zero. */
export async function countPauses(db: Db): Promise<PauseCount[]> {
  const counts = await db.sql
    .selectFrom("pauses")
    .select([
      sql<PauseScope>`case endpoint_id when '' then 'account' else 'endpoint' end`.as("scope"),
      "paused_by",
      sql<number>`count(*)`.as("count"),
      sql<number>`min(paused_at)`.as("since"),
    ])
    .groupBy(["scope", "paused_by"])
    .execute();
  const service = await readServicePause(db);
  return service
    ? [{ scope: "service", paused_by: "operator", count: 1, since: service.paused_at }, ...counts]
    : counts;
}
