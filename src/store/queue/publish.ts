import { ownModule } from "../../rules/event-types.ts";
import { LIMITS } from "../../rules/limits.ts";
import { OPERATOR_ACCOUNT } from "../../rules/notices.ts";
import type { Reason } from "../../rules/refusal.ts";
import { violationOf } from "../../rules/schemas.ts";
import { distinct } from "../../runtime/collections.ts";
import { ensureAccounts } from "../config/accounts.ts";
import { catalogEntries } from "../config/catalog.ts";
import type { Db } from "../db.ts";
import type { EventRow, LaneRow } from "../tables.ts";
import { enqueue, type Handoff, type NewDelivery } from "./enqueue.ts";
import { eventsByKey, type KeyedEvent } from "./idempotency.ts";
import { lockSubscribedLanes } from "./subscriptions.ts";

export type NewEvent = Omit<EventRow, "module">;

export interface Receipt {
  id: string;
  account: string;
  type: string;
  created_at: number;
  deliveries: number;
  duplicate: boolean;
}

export interface PublishGroup {
  /** Each request's events are stored together or not at all. */
  requests: NewEvent[][];
  now: number;
  keptSince: number;
  node?: string;
  claim?: boolean;
}

/** A group ends after the request that passes this, so that wide fan-out keeps no transaction open for long. */
const DELIVERIES_PER_GROUP = 5000;

/**
 * Stores events with their deliveries, and answers for the first requests of the group. A refusal
 * is an answer and not an exception, so one bad request does not fail its neighbours.
 */
export async function publish(
  db: Db,
  { requests, now, keptSince, node, claim }: PublishGroup,
): Promise<{ answers: (Receipt[] | Reason)[]; handoffs: Handoff[] }> {
  const all = requests.flat();
  const keys = all.flatMap((event) => event.idempotency_key ?? []);
  const [lanesOf, keyed, catalog] = await Promise.all([
    lockSubscribedLanes(db, all),
    eventsByKey(db, keys, keptSince),
    catalogEntries(db, distinct(all.map((event) => event.type))),
  ]);

  // The catalog describes the application's events, even one that is named like a notice of Relay's.
  const schemaOf = ({ account, type }: NewEvent) =>
    account === OPERATOR_ACCOUNT ? null : catalog.get(type)?.enforced;

  const answers: (Receipt[] | Reason)[] = [];
  const events: EventRow[] = [];
  const deliveries: NewDelivery[] = [];
  const unmatchedAccounts: string[] = [];
  for (const request of requests) {
    const answer = answerTo(request, lanesOf, keyed, schemaOf);
    answers.push(answer);
    if (!Array.isArray(answer)) continue;
    for (const [index, fresh] of request.entries()) {
      if (answer[index]?.duplicate) continue;
      const module = catalog.get(fresh.type)?.module ?? ownModule(fresh.type);
      const event = { id: fresh.id, type: fresh.type, module, size: Buffer.byteLength(fresh.data) };
      const lanes = lanesOf.get(fresh) ?? [];
      events.push({ ...fresh, module });
      for (const lane of lanes) deliveries.push({ lane, event, retryNumber: 0 });
      if (lanes.length === 0) unmatchedAccounts.push(fresh.account);
    }
    if (deliveries.length >= DELIVERIES_PER_GROUP) break;
  }

  await ensureAccounts(db, unmatchedAccounts, now);
  await db.insertAll("events", events);
  const { handoffs } = await enqueue(db, deliveries, now, { node, claim });
  return { answers, handoffs };
}

/** Judges one request. If it is accepted, its idempotency keys join `keyed`. */
function answerTo(
  request: NewEvent[],
  lanesOf: Map<NewEvent, LaneRow[]>,
  keyed: Map<string, KeyedEvent>,
  schemaOf: (event: NewEvent) => string | null | undefined,
): Receipt[] | Reason {
  const ownKeys = new Map<string, KeyedEvent>();
  const receipts: Receipt[] = [];
  let total = 0;
  for (const [index, event] of request.entries()) {
    const key = event.idempotency_key;
    const first = key === null ? undefined : (keyed.get(key) ?? ownKeys.get(key));
    const place = request.length > 1 ? `events.${index}.` : "";
    if (first && (first.type !== event.type || first.data !== event.data)) return keyConflict(first, place);
    const schema = !first && schemaOf(event);
    const violation = schema && violationOf(schema, event.data);
    if (violation) {
      const param = place + violation.path;
      return {
        code: "invalid_request",
        message: `${param} ${violation.problem}, by the schema of ${event.type}.`,
        param,
      };
    }
    const { id, account, type, created_at } = first ?? event;
    const deliveries = first?.deliveries ?? lanesOf.get(event)?.length ?? 0;
    receipts.push({ id, account, type, created_at, deliveries, duplicate: first !== undefined });
    if (first) continue;
    total += deliveries;
    if (key !== null) ownKeys.set(key, { ...event, deliveries });
  }
  if (total > LIMITS.batchDeliveries) return tooManyDeliveries(total);
  for (const [key, event] of ownKeys) keyed.set(key, event);
  return receipts;
}

function keyConflict(first: KeyedEvent, path: string): Reason {
  return {
    code: "conflict",
    message: `This idempotency key was used for ${first.id}, which has another type or other data. Give a different event a new key.`,
    param: `${path}idempotency_key`,
  };
}

function tooManyDeliveries(total: number): Reason {
  const most = LIMITS.batchDeliveries.toLocaleString("en");
  return {
    code: "payload_too_large",
    message: `A batch can make at most ${most} deliveries, and this one would make ${total.toLocaleString("en")}. Send smaller batches.`,
    param: "events",
  };
}
