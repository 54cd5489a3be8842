// Planning is whatever part of a publish its sender can make costly: matching filters, checking schemas, and
// finding many endpoints. It runs in a thread of its own before the transaction, which then only inserts.
//
// A plan is made after its request has arrived, and is not checked again. An edit that comes in between
// simply counts as having come after the publish. Only a disabling or a deletion still takes effect.

import { OPERATOR_ACCOUNT } from "../rules/notices.ts";
import type { Violation } from "../rules/schemas.ts";
import { distinct, groupBy, slicesOf } from "../runtime/collections.ts";
import { pacer } from "../runtime/pacer.ts";
import { enforcedSchemas } from "../store/config/catalog.ts";
import type { Db } from "../store/db.ts";
import { endpointIds } from "../store/queue/lanes.ts";
import { readSubscribedLanes, subjectKey } from "../store/queue/subscriptions.ts";
import type { NewEvent } from "../store/tables.ts";
import { match } from "./match.ts";
import { loadSchemas } from "./schema-checks.ts";

export type Plannable = Pick<NewEvent, "account" | "type" | "data">;

interface Recipients {
  /** Lists are shared between events, which keeps a wide batch small on its way between threads. */
  subscribed: string[];
  /** The places in `subscribed` of the endpoints whose filters the event passes. Undefined if none has a filter. */
  passing: Uint16Array | undefined;
}

export interface EventPlan extends Recipients {
  /** Null if the data meets its type's enforced schema, and undefined if there is none. */
  violation: Violation | null | undefined;
}

/** The endpoints that any of the plans sends to. A batch may name a million, so they are marked, and not collected. */
export function recipientsOf(plans: EventPlan[]): string[] {
  return [...groupBy(plans, (plan) => plan.subscribed)].flatMap(([subscribed, alike]) => {
    const isNamed = new Uint8Array(subscribed.length);
    for (const { passing } of alike) {
      if (!passing) return subscribed;
      for (const place of passing) isNamed[place] = 1;
    }
    return subscribed.filter((_, place) => isNamed[place]);
  });
}

/** Gives those of `lanes` that a plan sends to. Each list of endpoints is looked up only once. */
export function recipientsAmong<Lane>(lanes: Map<string, Lane>): (plan: EventPlan) => Lane[] {
  const byList = new Map<string[], (Lane | undefined)[]>();
  return ({ subscribed, passing }) => {
    const byPlace = byList.get(subscribed) ?? subscribed.map((id) => lanes.get(id));
    byList.set(subscribed, byPlace);
    const named = passing ? Array.from(passing, (place) => byPlace[place]) : byPlace;
    return named.filter((lane) => lane !== undefined);
  };
}

/** The catalog describes the application's events, even one that is named like a notice of Relay's. */
export function followsCatalog({ account }: Plannable): boolean {
  return account !== OPERATOR_ACCOUNT;
}

/** Parsing and compiling cannot pause. Up to these sizes they take some milliseconds. */
const QUICK_DATA_LENGTH = 32 * 1024;
const QUICK_SCHEMA_LENGTH = 8 * 1024;

/** A schema's pattern cannot pause either, and how long it takes shows only when it runs. */
const QUICK_PATTERN_MS = 20;

const SUBJECTS_PER_READ = 20;

export async function plan(db: Db, events: Plannable[]): Promise<EventPlan[]> {
  const violations = [];
  for await (const violation of violationsOf(events, await schemasFor(db, events)))
    violations.push(violation);
  return planWith(db, events, violations);
}

/** Undefined if a step would be too long for the thread that everyone's small plans share. */
export async function planQuickly(db: Db, events: Plannable[]): Promise<EventPlan[] | undefined> {
  if (events.some(({ data }) => data.length > QUICK_DATA_LENGTH)) return undefined;
  const schemas = await schemasFor(db, events);
  if ([...schemas.values()].some((schema) => schema && schema.length > QUICK_SCHEMA_LENGTH)) return undefined;
  const violations = [];
  for await (const violation of violationsOf(events, schemas, QUICK_PATTERN_MS)) {
    if (violation?.timedOut) return undefined;
    violations.push(violation);
  }
  return planWith(db, events, violations);
}

function schemasFor(db: Db, events: Plannable[]) {
  return enforcedSchemas(db, distinct(events.filter(followsCatalog).map((event) => event.type)));
}

async function* violationsOf(events: Plannable[], schemas: Map<string, string | null>, patternMs?: number) {
  const pause = pacer();
  for (const event of events) {
    const schema = followsCatalog(event) && schemas.get(event.type);
    yield schema ? ((await loadSchemas()).violationOf(schema, event.data, { patternMs }) ?? null) : undefined;
    await pause();
  }
}

async function planWith(
  db: Db,
  events: Plannable[],
  violations: EventPlan["violation"][],
): Promise<EventPlan[]> {
  const pause = pacer();
  const recipients = new Map<Plannable, Recipients>();
  for (const slice of slicesOf([...groupBy(events, subjectKey).values()], SUBJECTS_PER_READ)) {
    const lanesOf = await readSubscribedLanes(db, slice.flat());
    for (const alike of slice) {
      const lanes = lanesOf(alike[0] as Plannable);
      const subscribed = endpointIds(lanes);
      const passing = lanes.some((lane) => lane.has_filter) ? await match(db, lanes, alike, pause) : [];
      for (const [index, event] of alike.entries())
        recipients.set(event, { subscribed, passing: passing[index] });
      await pause();
    }
  }
  return events.map((event, index) => ({
    ...(recipients.get(event) as Recipients),
    violation: violations[index],
  }));
}
