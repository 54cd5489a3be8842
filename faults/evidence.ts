// What a run leaves for the checker. Events are numbered from 0, and all that is kept of each is a few
// numbers in typed arrays, so that a million of them take some tens of megabytes.

import { crc32 } from "node:zlib";
import type { FaultKind } from "./schedule.ts";

export const ENDPOINTS = 100;

/** Each event goes to one endpoint. */
export const endpointOf = (event: number) => event % ENDPOINTS;

/** Stands for an event's id, and is never 0. */
export const fingerprint = (id: string) => crc32(id) || 1;

/** What a receiver of each kind answers at its cue. Otherwise it answers as a healthy one. 0 is no answer. */
export const ANSWERS = { healthy: 200, failing: 500, hanging: 0, gone: 410 };

export type Kind = keyof typeof ANSWERS;

export interface Role {
  kind: Kind;
  ordered: boolean;
}

/** What the publisher saw. The arrays are by event. */
export interface Publishes {
  /** Of the id that a 202 gave, or 0. */
  fingerprints: Uint32Array;
  /** As the 202 counted them. */
  deliveries: Uint8Array;
  /** When the first try began. */
  sentAt: Float64Array;
  acknowledgedAt: Float64Array;
}

/** The acknowledged events of one endpoint. */
export function eventsOf(endpoint: number, { fingerprints }: Publishes): number[] {
  const events: number[] = [];
  for (let event = endpoint; event < fingerprints.length; event += ENDPOINTS) {
    if (fingerprints[event] !== 0) events.push(event);
  }
  return events;
}

export function byEvent<T extends { event: number }>(items: T[]): Map<number, T[]> {
  const groups = new Map<number, T[]>();
  for (const item of items) groups.set(item.event, [...(groups.get(item.event) ?? []), item]);
  return groups;
}

export interface Arrival {
  event: number;
  fingerprint: number;
  endpoint: number;
  /** The node that sent it. */
  node: number;
  at: number;
  /** One of `ANSWERS`. */
  answer: number;
}

const FIELDS = 6;

/** Every request that receivers got, in order. Its place here is its receipt, which the answer carries. */
export class Arrivals {
  length = 0;
  #numbers = new Float64Array(1024 * FIELDS);

  /** Returns the receipt. */
  add({ event, fingerprint, endpoint, node, at, answer }: Arrival): number {
    if (this.length * FIELDS === this.#numbers.length) {
      const larger = new Float64Array(this.#numbers.length * 2);
      larger.set(this.#numbers);
      this.#numbers = larger;
    }
    this.#numbers.set([event, fingerprint, endpoint, node, at, answer], this.length * FIELDS);
    return this.length++;
  }

  get(receipt: number): Arrival | undefined {
    return receipt >= 0 && receipt < this.length ? this.#read(receipt) : undefined;
  }

  *entries(): Generator<[receipt: number, arrival: Arrival]> {
    for (let receipt = 0; receipt < this.length; receipt++) yield [receipt, this.#read(receipt)];
  }

  #read(receipt: number): Arrival {
    const [numbers, first] = [this.#numbers, receipt * FIELDS];
    return {
      event: numbers[first] ?? Number.NaN,
      fingerprint: numbers[first + 1] ?? Number.NaN,
      endpoint: numbers[first + 2] ?? Number.NaN,
      node: numbers[first + 3] ?? Number.NaN,
      at: numbers[first + 4] ?? Number.NaN,
      answer: numbers[first + 5] ?? Number.NaN,
    };
  }
}

/** The receipts of two requests to an ordered endpoint, of which the later came while the earlier was open. */
export type Overlap = [earlier: number, later: number];

/** An attempt that did not succeed. */
export interface Failure {
  /** This is -1 if the attempt belongs to no delivery of a stored event. */
  event: number;
  /** Its error, or else its status. */
  cause: string;
  /** What the receiver answered, or -1. */
  receipt: number;
  startedAt: number;
  durationMs: number;
}

export interface FailedDelivery {
  /** Why it was closed unsent, if it was. */
  closure: string | null;
  endedAt: number;
}

/** Relay's delivery log. The arrays are by event. */
export interface Log {
  fingerprints: Uint32Array;
  deliveries: Uint8Array;
  /** What the receiver answered to the attempt that succeeded, or -1. A cancelled delivery can have one too. */
  receipts: Int32Array;
  /** Stored events beyond one for each that was published. */
  strays: string[];
  pending: number;
  failures: Failure[];
  /** By event. */
  failed: Map<number, FailedDelivery>;
  /** Endpoints that are failing or disabled. */
  unhealthy: { endpoint: number; disabledReason: string | null }[];
  /** How many events of each type Relay raised for the operator. */
  notices: Map<string, number>;
}

export const isCancelled = ({ failed }: Log, event: number) => failed.get(event)?.closure === "cancelled";

export const SCOPES = ["endpoint", "account", "service"] as const;

export type Scope = (typeof SCOPES)[number];

export interface Pause {
  scope: Scope;
  /** Those that it is over. */
  endpoints: number[];
  /** When it was acknowledged. */
  from: number;
  /** When the first try to end it began. */
  to: number;
}

export const CANCEL_ROUTES = ["delivery", "event"] as const;

export type CancelRoute = (typeof CANCEL_ROUTES)[number];

/** An event has one at most. */
export interface Cancel {
  route: CancelRoute;
  event: number;
  /** When the first try began. */
  askedAt: number;
  answeredAt: number;
  /** It is too late for a delivery that has ended. */
  answer: "on the wire" | "not on the wire" | "too late";
}

/** By event, the cancels that met a pending delivery. */
export function cancelsInTime({ cancels }: Evidence): Map<number, Cancel> {
  return new Map(cancels.filter(({ answer }) => answer !== "too late").map((each) => [each.event, each]));
}

/** A fault as it happened, in Unix milliseconds. */
export interface Window {
  kind: FaultKind;
  /** Undefined if it hit the storage of all. */
  node: number | undefined;
  from: number;
  to: number;
}

export interface Moment {
  node: number;
  at: number;
}

export interface Evidence {
  /** By endpoint. */
  roles: Role[];
  publishes: Publishes;
  arrivals: Arrivals;
  overlaps: Overlap[];
  log: Log;
  pauses: Pause[];
  cancels: Cancel[];
  windows: Window[];
  /** When nodes said that their lease had run out. */
  lapses: Moment[];
  /** When nodes ended on SIGTERM. */
  stops: Moment[];
  /** What no fault excuses, such as a 500 or a node that ended unasked. */
  incidents: string[];
}
