// Planning is whatever part of a publish its sender can make costly: matching filters, checking schemas, and
// finding many endpoints. It runs in a thread of its own before the transaction, which then only inserts.
//
// A plan is made after its request has arrived, and is not checked again. An edit that comes in between
// simply counts as having come after the publish. Only a disabling or a deletion still takes effect.

import { setImmediate } from "node:timers/promises";
import { getHeapStatistics } from "node:v8";
import { LRUCache } from "lru-cache";
import { parseExact } from "../rules/exact-json.ts";
import { compileStoredFilter, type Filter } from "../rules/filters.ts";
import { OPERATOR_ACCOUNT } from "../rules/notices.ts";
import type { Violation } from "../rules/schemas.ts";
import { distinct, fitting, groupBy, idsOf, indexBy, slicesOf } from "../runtime/collections.ts";
import { enforcedSchemas } from "../store/config/catalog.ts";
import type { Db } from "../store/db.ts";
import { readEvents } from "../store/log/events.ts";
import { endpointIds } from "../store/queue/lanes.ts";
import {
  readFilters,
  readSubscribedLanes,
  type SubscribedLane,
  subjectKey,
} from "../store/queue/subscriptions.ts";
import type { NewEvent } from "../store/tables.ts";

export type Plannable = Pick<NewEvent, "account" | "type" | "data">;

export interface EventPlan {
  /** Lists are shared between events, which keeps a wide batch small on its way between threads. */
  subscribed: string[];
  /** The places in `subscribed` of the endpoints whose filters the event passes. Undefined if none has a filter. */
  passing: Uint16Array | undefined;
  /** Null if the data meets its type's enforced schema, and undefined if there is none. */
  violation: Violation | null | undefined;
}

export function recipientsOf({ subscribed, passing }: EventPlan): string[] {
  return passing ? Array.from(passing, (place) => subscribed[place] as string) : subscribed;
}

/** The catalog describes the application's events, even one that is named like a notice of Relay's. */
export function followsCatalog({ account }: Plannable): boolean {
  return account !== OPERATOR_ACCOUNT;
}

/** Parsing and compiling cannot pause. Up to these sizes they take some milliseconds. */
const QUICK_DATA_LENGTH = 32 * 1024;
const QUICK_SCHEMA_LENGTH = 8 * 1024;

/** After this long, a plan lets the others in its thread have a turn. */
const SLICE_MS = 2;

const SUBJECTS_PER_READ = 20;
const FILTERS_PER_READ = 50;

/** Parsed JSON can take 64 times the memory of its text. This bounds the filters and the data held at one time. */
const BYTES_PER_CHARACTER = 64;
const PARSED_CHARACTERS = 256 * 1024;

/** By endpoint, each as of one version of its lane. */
const filters = new LRUCache<string, { version: number; length: number; passes: Filter }>({
  maxSize: Math.floor(getHeapStatistics().heap_size_limit / 8),
  sizeCalculation: ({ length }) => length * BYTES_PER_CHARACTER,
});

/** Ajv takes a while to load, and only these threads need it. */
const loadSchemas = () => import("../rules/schemas.ts");

export async function plan(db: Db, events: Plannable[]): Promise<EventPlan[]> {
  return planWith(db, events, await schemasFor(db, events));
}

/** Undefined if a step would be too long for the thread that everyone's small plans share. */
export async function planQuickly(db: Db, events: Plannable[]): Promise<EventPlan[] | undefined> {
  if (events.some(({ data }) => data.length > QUICK_DATA_LENGTH)) return undefined;
  const schemas = await schemasFor(db, events);
  if ([...schemas.values()].some((schema) => schema && schema.length > QUICK_SCHEMA_LENGTH)) return undefined;
  return planWith(db, events, schemas);
}

function schemasFor(db: Db, events: Plannable[]) {
  return enforcedSchemas(db, distinct(events.filter(followsCatalog).map((event) => event.type)));
}

async function planWith(
  db: Db,
  events: Plannable[],
  schemas: Map<string, string | null>,
): Promise<EventPlan[]> {
  const pause = pacer();
  const plans = new Map<Plannable, EventPlan>();
  for (const slice of slicesOf([...groupBy(events, subjectKey).values()], SUBJECTS_PER_READ)) {
    const lanesOf = await readSubscribedLanes(db, slice.flat());
    for (const alike of slice) {
      const lanes = lanesOf(alike[0] as Plannable);
      const subscribed = endpointIds(lanes);
      const passing = lanes.some((lane) => lane.has_filter) ? await match(db, lanes, alike, pause) : [];
      for (const [index, event] of alike.entries()) {
        const schema = followsCatalog(event) ? schemas.get(event.type) : undefined;
        const violation = schema
          ? ((await loadSchemas()).violationOf(schema, event.data) ?? null)
          : undefined;
        plans.set(event, { subscribed, passing: passing[index], violation });
        await pause();
      }
    }
  }
  return events.map((event) => plans.get(event) as EventPlan);
}

/** For each of the events, the places of the lanes that have no filter, or one that its data passes. */
async function match(db: Db, lanes: SubscribedLane[], events: { data: string }[], pause: Pause) {
  const sized = events.map(({ data }) => ({ data, size: data.length }));
  const passing: Uint16Array[] = [];
  while (passing.length < events.length) {
    const parsed = [];
    for (const { data } of fitting(sized.slice(passing.length), PARSED_CHARACTERS)) {
      parsed.push({ data: parseExact(data), places: [] as number[] });
      await pause();
    }
    // Lane by lane, so that a filter is compiled once for these events even when they do not all fit in memory.
    let place = 0;
    for await (const passes of filtersOf(db, lanes)) {
      for (const event of parsed) {
        if (passes(event.data)) event.places.push(place);
        const turn = pause();
        if (turn) await turn;
      }
      place++;
    }
    passing.push(...parsed.map(({ places }) => Uint16Array.from(places)));
  }
  return passing;
}

/** Each lane's filter in turn. */
async function* filtersOf(db: Db, lanes: SubscribedLane[]): AsyncGenerator<Filter> {
  for (const slice of slicesOf(lanes, FILTERS_PER_READ)) {
    const known = slice.map(({ endpoint_id, version, has_filter }) => {
      const cached = filters.get(endpoint_id);
      return has_filter ? (cached?.version === version ? cached.passes : undefined) : () => true;
    });
    const rows = await readFilters(db, endpointIds(slice.filter((_, index) => !known[index])));
    const stored = indexBy(rows, (row) => row.endpoint_id);
    for (const [index, { endpoint_id }] of slice.entries())
      yield known[index] ?? compile(stored.get(endpoint_id));
  }
}

function compile(lane: { endpoint_id: string; version: number; filter: string | null } | undefined): Filter {
  // The endpoint, or its filter, has been removed just now.
  if (!lane?.filter) return () => lane !== undefined;
  const passes = compileStoredFilter(lane.filter);
  filters.set(lane.endpoint_id, { version: lane.version, length: lane.filter.length, passes });
  return passes;
}

/** Gives a promise to wait for when the slice is used up. */
type Pause = () => Promise<void> | undefined;

function pacer(): Pause {
  let sliceEnd = performance.now() + SLICE_MS;
  return () => {
    if (performance.now() < sliceEnd) return undefined;
    return setImmediate().then(() => {
      sliceEnd = performance.now() + SLICE_MS;
    });
  };
}

/** For a replay of missed events: those of them that pass the endpoint's filter. */
export async function screenEvents(db: Db, endpointId: string, eventIds: string[]): Promise<string[]> {
  const [lane] = await readFilters(db, [endpointId]);
  if (!lane) return [];
  const events = await readEvents(db, eventIds);
  const passing = await match(db, [{ ...lane, has_filter: lane.filter !== null }], events, pacer());
  return idsOf(events.filter((_, index) => passing[index]?.length));
}

/** Why a schema cannot be enforced, or where its example departs from it. Undefined if all is well. */
export async function checkSchema(
  _db: Db,
  schema: string,
  example: string | undefined,
): Promise<{ fault: string } | Violation | undefined> {
  const { compileSchema, violationOf } = await loadSchemas();
  try {
    compileSchema(schema);
  } catch (error) {
    return { fault: (error as Error).message };
  }
  return example === undefined ? undefined : violationOf(schema, example, "example");
}
