import { sql } from "kysely";
import type { Db } from "../db.ts";
import { largePage, type PageRequest, readFitting, readSizes } from "../page.ts";
import { inAccount, type View } from "../view.ts";
import { eventsByTag } from "./by-tag.ts";
import { unindexed } from "./conditions.ts";
import { REJECTED, withTags } from "./tags.ts";

function visibleRejected(db: Db, view: View) {
  return db.sql
    .selectFrom("rejected_events")
    .selectAll()
    .where(inAccount(view))
    .where(unindexed(sql`rejected_at >= ${view.keptSince}`));
}

export async function findRejectedEvent(db: Db, view: View, id: string) {
  return (await withTags(db, await visibleRejected(db, view).where("id", "=", id).execute()))[0];
}

export async function listRejectedEvents(db: Db, view: View, request: PageRequest & { tag?: string }) {
  const { tag } = request;
  const events = visibleRejected(db, view);
  const page = await (tag === undefined
    ? largePage(db, events, "id", ["data"], request)
    : eventsByTag(
        db,
        { ...view, modules: [REJECTED] },
        { ...request, tag },
        (ids) => readSizes(db, events.where(db.oneOf("id", ids)), "id", ["data"], request),
        (found) => readFitting(db, events, "id", found, request),
      ));
  return { ...page, data: await withTags(db, page.data) };
}
