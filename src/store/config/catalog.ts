import { newId } from "../../rules/ids.ts";
import { indexBy } from "../../runtime/collections.ts";
import type { Db } from "../db.ts";
import { largePage, type Page, type PageRequest } from "../page.ts";
import type { EventTypeRow } from "../tables.ts";
import { inModules, type View } from "../view.ts";

export type CatalogEntry = Omit<EventTypeRow, "position" | "created_at" | "updated_at">;

export function lockEventType(db: Db, type: string): Promise<EventTypeRow | undefined> {
  const entry = db.sql.selectFrom("event_types").selectAll().where("type", "=", type);
  return db.lock(entry, "event_types", "update").executeTakeFirst();
}

export function saveEventType(db: Db, entry: CatalogEntry, now: number): Promise<EventTypeRow> {
  return db.sql
    .insertInto("event_types")
    .values({ ...entry, position: newId("pos", now), created_at: now, updated_at: now })
    .onConflict((conflict) => conflict.column("type").doUpdateSet({ ...entry, updated_at: now }))
    .returningAll()
    .executeTakeFirstOrThrow();
}

export function removeEventType(db: Db, type: string): void {
  db.send(db.sql.deleteFrom("event_types").where("type", "=", type));
}

export async function listEventTypes(db: Db, view: View, request: PageRequest): Promise<Page<EventTypeRow>> {
  const types = db.sql.selectFrom("event_types").selectAll().where(inModules(db, view));
  return largePage(db, types, "position", ["example", "schema"], request);
}

/** What publishing needs to know of those of the types that are catalogued. */
export async function catalogEntries(db: Db, types: string[]) {
  const rows = await db.sql
    .selectFrom("event_types")
    .select(["type", "module", "enforce_schema"])
    .where(db.oneOf("type", types))
    .execute();
  return indexBy(rows, (row) => row.type);
}

/** The schema of each of the types that enforces one. */
export async function enforcedSchemas(db: Db, types: string[]): Promise<Map<string, string | null>> {
  const enforced = db.sql
    .selectFrom("event_types")
    .select(["type", "schema"])
    .where("enforce_schema", "=", true);
  return new Map(
    (await enforced.where(db.oneOf("type", types)).execute()).map((row) => [row.type, row.schema]),
  );
}

/** The module of each catalogued type. */
export async function catalogModules(db: Db): Promise<Map<string, string>> {
  const rows = await db.sql.selectFrom("event_types").select(["type", "module"]).execute();
  return new Map(rows.map((row) => [row.type, row.module]));
}
