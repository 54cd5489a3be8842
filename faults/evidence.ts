// What a run leaves for the checker. Events are numbered from 0, and all that is kept of each is a few
// numbers in typed arrays, so that a million of them take some tens of megabytes.

import { crc32 } from "node:zlib";
import type { FaultKind } from "./schedule.ts";

export const ENDPOINTS = 100;

/** Each event goes to one endpoint. */
export const endpointOf = (event: number) => event % ENDPOINTS;

/** Stands for an event's id, and is never 0. */
export const fingerprint = (id: string) => crc32(id) || 1;

export interface Arrival {
  event: number;
  fingerprint: number;
  endpoint: number;
  /** The node that sent it. */
  node: number;
  at: number;
}

const FIELDS = 5;

/** Every request that receivers got, in order. Its place here is its receipt, which the answer carries. */
export class Arrivals {
  length = 0;
  #numbers = new Float64Array(1024 * FIELDS);

  /** Returns the receipt. */
  add({ event, fingerprint, endpoint, node, at }: Arrival): number {
    if (this.length * FIELDS === this.#numbers.length) {
      const larger = new Float64Array(this.#numbers.length * 2);
      larger.set(this.#numbers);
      this.#numbers = larger;
    }
    this.#numbers.set([event, fingerprint, endpoint, node, at], this.length * FIELDS);
    return this.length++;
  }

  *entries(): Generator<[receipt: number, arrival: Arrival]> {
    for (let receipt = 0; receipt < this.length; receipt++) {
      const field = (index: number) => this.#numbers[receipt * FIELDS + index] ?? Number.NaN;
      yield [
        receipt,
        { event: field(0), fingerprint: field(1), endpoint: field(2), node: field(3), at: field(4) },
      ];
    }
  }
}

/** Relay's delivery log. The arrays are by event. */
export interface Log {
  fingerprints: Uint32Array;
  deliveries: Uint8Array;
  /** What the receiver answered to the attempt that succeeded, or -1. */
  receipts: Int32Array;
  /** Stored events beyond one for each that was published. */
  strays: string[];
  pending: number;
  /** Attempts that did not succeed, by their error or status. */
  failures: { cause: string; count: number }[];
  /** Endpoints that are failing or disabled. */
  unhealthy: string[];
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
  /** By event, the fingerprint of the id that a 202 gave, or 0. */
  acknowledged: Uint32Array;
  arrivals: Arrivals;
  log: Log;
  windows: Window[];
  /** When nodes said that their lease had run out. */
  lapses: Moment[];
  /** When nodes ended on SIGTERM. */
  stops: Moment[];
  /** What no fault excuses, such as a 500 or a node that ended unasked. */
  incidents: string[];
}
