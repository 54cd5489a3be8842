// The reads of endpoints that depend on modules: what a caller sees of one, and what its subscriber lets through.

import { firstUnread, reachIn, reads } from "../rules/modules.ts";
import { type Withheld, withheldBySubscriber, withheldFrom } from "../rules/withholding.ts";
import { idsOf, slicesOf } from "../runtime/collections.ts";
import { catalogModules } from "../store/config/catalog.ts";
import { type EndpointFilter, readEndpointPage, urlsMentioning } from "../store/config/endpoint-list.ts";
import { readEventTypes } from "../store/config/endpoints.ts";
import type { Db } from "../store/db.ts";
import { dependentEndpoints, readAccessRows } from "../store/queue/targets.ts";
import type { View } from "../store/view.ts";

/** An endpoint's event types can take 200 KB, so only this many are in memory at once. */
const TYPES_PER_READ = 20;

/** A search may have to check every endpoint of an account. One with more event types than this is found by its origin only. */
const CHECKED_BYTES = 8192;

export async function listEndpoints(db: Db, view: View, filter: EndpointFilter) {
  const { search } = filter;
  if (search === undefined || reads(view.modules, "*")) return readEndpointPage(db, view, filter);
  // A search of the hidden part of a URL would give away its token, a character at a time.
  const found = await urlsMentioning(db, view, search);
  const seenWhole = new Set(
    await endpointsWithinModules(db, view, idsOf(found.filter(({ size }) => size <= CHECKED_BYTES))),
  );
  const byUrl = found.filter(
    ({ id, url }) => seenWhole.has(id) || URL.parse(url)?.origin.includes(search.toLowerCase()),
  );
  return readEndpointPage(db, view, filter, idsOf(byUrl));
}

/** Those of the endpoints whose every module the view reads. */
export async function endpointsWithinModules(db: Db, view: View, ids: string[]): Promise<string[]> {
  const reach = reachIn(await catalogModules(db));
  const within: string[] = [];
  for (const slice of slicesOf(ids, TYPES_PER_READ)) {
    const rows = await readEventTypes(db, slice);
    within.push(
      ...idsOf(rows.filter((row) => firstUnread(view.modules, reach(row.event_types)) === undefined)),
    );
  }
  return within;
}

/** What is withheld from those of the endpoints that do not get all their events. */
export async function readWithheld(db: Db, ids: string[]): Promise<Map<string, Withheld>> {
  const found = new Map<string, Withheld>();
  const dependent = await dependentEndpoints(db, ids);
  if (dependent.length === 0) return found;
  const reach = reachIn(await catalogModules(db));
  for (const slice of slicesOf(dependent, TYPES_PER_READ)) {
    for (const row of await readAccessRows(db, slice)) {
      const withheld = withheldFrom(row, reach(row.event_types));
      if (withheld) found.set(row.id, withheld);
    }
  }
  return found;
}

/** A plan without the API hides this in what is withheld, and it still holds when the plan is upgraded. */
export async function subscriberLacksAccess(db: Db, id: string): Promise<boolean> {
  const [[row], catalog] = await Promise.all([readAccessRows(db, [id]), catalogModules(db)]);
  return row !== undefined && withheldBySubscriber(row, reachIn(catalog)(row.event_types)) !== undefined;
}
