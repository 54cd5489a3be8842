// Evidence of small runs, made up for the checker to judge.

import { HANG_TIMEOUT_MS } from "../../faults/cast.ts";
import { check } from "../../faults/check.ts";
import {
  ANSWERS,
  type Arrival,
  Arrivals,
  CANCEL_ROUTES,
  ENDPOINTS,
  type Evidence,
  endpointOf,
  type Failure,
  fingerprint,
  SCOPES,
  type Window,
} from "../../faults/evidence.ts";

export const EVENTS = 300;

/** By route, the event that every run cancels. */
const CANCELLED = { delivery: 298, event: 299 };

export const idOf = (event: number) => fingerprint(`evt_${event}`);

export function arrive(
  { arrivals }: Pick<Evidence, "arrivals">,
  event: number,
  fields: Partial<Arrival> = {},
): number {
  return arrivals.add({
    event,
    fingerprint: idOf(event),
    endpoint: endpointOf(event),
    node: 1,
    at: 200_000,
    answer: ANSWERS.healthy,
    ...fields,
  });
}

export const failure = (event: number, cause: string, fields: Partial<Failure> = {}): Failure => ({
  event,
  cause,
  receipt: -1,
  startedAt: 100_000,
  durationMs: HANG_TIMEOUT_MS,
  ...fields,
});

export const fault = (kind: Window["kind"], node: number | undefined, from: number, to: number): Window => ({
  kind,
  node,
  from: from * 1000,
  to: to * 1000,
});

/**
 * Each event was acknowledged before the next was published, sent once by node 1, and recorded.
 * Only the `unsent` and the `CANCELLED` never reached a receiver. Those of endpoint 50 waited under a pause of each scope.
 */
export function run(...unsent: number[]): Evidence {
  const cancelled = Object.values(CANCELLED);
  const arrivals = new Arrivals();
  const events = Array.from({ length: EVENTS }, (_, event) => event);
  const log = {
    fingerprints: Uint32Array.from(events, idOf),
    deliveries: new Uint8Array(EVENTS).fill(1),
    receipts: Int32Array.from(events, (event) =>
      [...unsent, ...cancelled].includes(event) ? -1 : arrive({ arrivals }, event),
    ),
    strays: [],
    pending: 0,
    failures: [failure(3, "internal_error")],
    failed: new Map(cancelled.map((event) => [event, { closure: "cancelled", endedAt: 5001 }])),
    unhealthy: [],
    notices: new Map(),
  };
  return {
    roles: Array.from({ length: ENDPOINTS }, () => ({ kind: "healthy", ordered: false })),
    publishes: {
      fingerprints: Uint32Array.from(events, idOf),
      deliveries: new Uint8Array(EVENTS).fill(1),
      sentAt: Float64Array.from(events, (event) => 10 * event),
      acknowledgedAt: Float64Array.from(events, (event) => 10 * event + 5),
    },
    arrivals,
    overlaps: [],
    log,
    pauses: SCOPES.map((scope) => ({ scope, endpoints: [50], from: 0, to: 10_000 })),
    cancels: CANCEL_ROUTES.map((route) => ({
      route,
      event: CANCELLED[route],
      askedAt: 5000,
      answeredAt: 5002,
      answer: "not on the wire",
    })),
    windows: [],
    lapses: [],
    stops: [],
    incidents: [],
  };
}

export const broken = (evidence: Evidence) => [...check(evidence).violations.keys()];
