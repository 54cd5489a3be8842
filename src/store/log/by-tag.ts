// Lists by tag. They go through the tag's events a stretch at a time, newest first, and hold each to the rest of the
// search. Most tags name one order or person, and have one stretch. With a very common one, a page may end short.

import { firstIdAt } from "../../rules/ids.ts";
import type { Db } from "../db.ts";
import { type Page, type PageRequest, pageOf, type Sized } from "../page.ts";
import type { View } from "../view.ts";
import { narrowest } from "./conditions.ts";
import { taggedIds } from "./tags.ts";

const EVENTS_PER_STRETCH = 100;

/** A page ends after this many stretches, or this long. An event may have a thousand deliveries, so a stretch can be slow. */
const PAGE_BUDGET = { stretches: 20, ms: 50 };

/** Says each time it is asked whether a page may read another stretch. */
function budget(): () => boolean {
  const end = performance.now() + PAGE_BUDGET.ms;
  let stretches = 0;
  return () => stretches++ === 0 || (stretches <= PAGE_BUDGET.stretches && performance.now() < end);
}

/** Sort after every id of their kind. */
const [LAST_EVENT, LAST_DELIVERY] = ["evt_~", `dlv_${"z".repeat(22)}`];

interface TagRequest extends PageRequest {
  tag: string;
}

/** `read` gives the newest of some events that match. `readPage` makes a page of what all the reads found. */
export async function eventsByTag<Event>(
  db: Db,
  view: View,
  { tag, limit, cursor, updated_before }: TagRequest,
  read: (eventIds: string[]) => Promise<Sized[]>,
  readPage: (found: Sized[]) => Promise<Page<Event>>,
): Promise<Page<Event>> {
  const found: Sized[] = [];
  const before = updated_before === undefined ? undefined : firstIdAt("evt", updated_before);
  let { below } = narrowest([], [cursor, before, LAST_EVENT]);
  const mayGoOn = budget();
  while (below && found.length <= limit && mayGoOn()) {
    const ids: string[] = await taggedIds(db, view, tag, below, EVENTS_PER_STRETCH);
    found.push(...(await read(ids)));
    below = ids[EVENTS_PER_STRETCH - 1];
  }
  const page = await readPage(found);
  return page.has_more || !below ? page : { ...page, has_more: true, next_cursor: below };
}

/**
 * Deliveries are newest first within each stretch of events, since a resend can be any amount newer than its event.
 * So a cursor has two parts: the newest event of a stretch, and the last delivery that was listed from it.
 */
export async function deliveriesByTag<Delivery extends { id: string }>(
  db: Db,
  view: View,
  request: TagRequest,
  read: (eventIds: string[], cursor: string) => Promise<Delivery[]>,
): Promise<Page<Delivery>> {
  const [given = LAST_DELIVERY, first = LAST_EVENT] = request.cursor?.split(".").reverse() ?? [];
  const found: (Delivery & { place: string })[] = [];
  let [newest, after]: [string | undefined, string] = [first, given];
  const mayGoOn = budget();
  while (newest && found.length <= request.limit && mayGoOn()) {
    // One more than a stretch, which is where the next begins.
    const ids: string[] = await taggedIds(db, view, request.tag, `${newest}~`, EVENTS_PER_STRETCH + 1);
    const rows = await read(ids.slice(0, EVENTS_PER_STRETCH), after);
    found.push(...rows.map((row) => ({ ...row, place: `${ids[0]}.${row.id}` })));
    [newest, after] = [ids[EVENTS_PER_STRETCH], LAST_DELIVERY];
  }
  const page = pageOf(found, "place", request);
  return page.has_more || !newest ? page : { ...page, has_more: true, next_cursor: `${newest}.${after}` };
}
