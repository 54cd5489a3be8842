// Guesses whether a request will need a plan, from the last plan for each account and type. A wrong guess
// cannot give a wrong result: the transaction sends back whatever it should not route itself.

import { LRUCache } from "lru-cache";
import { SECOND } from "../rules/duration.ts";
import { groupBy } from "../runtime/collections.ts";
import { type Subject, subjectKey } from "../store/queue/subscriptions.ts";
import type { EventPlan } from "./plan.ts";
import { isNarrow } from "./publish.ts";

/** Each of an account's types may have a thousand endpoints, which the shared transaction would have to look up. */
const TYPES_UNPLANNED = 10;

export class Forecast {
  /** How many deliveries an event makes. Infinity where it needs a plan however few they are. */
  readonly #fanOuts = new LRUCache<string, number>({ max: 20_000 });
  /** By account: how many types have been seen for the first time within a second. */
  readonly #newTypes = new LRUCache<string, number>({ max: 1000, ttl: SECOND, noUpdateTTL: true });

  needsPlan(events: Subject[]): boolean {
    const deliveries = events.reduce((sum, event) => sum + this.#fanOutOf(event), 0);
    // However narrow they all were, their endpoints may have been added since.
    const hasManyTypes = groupBy(events, (event) => event.type).size > TYPES_UNPLANNED;
    return hasManyTypes || !isNarrow(events.length, deliveries);
  }

  learn(event: Subject, { places, isFiltered, violation }: EventPlan): void {
    this.#fanOuts.set(subjectKey(event), isFiltered || violation !== undefined ? Infinity : places.length);
  }

  #fanOutOf(event: Subject): number {
    const key = subjectKey(event);
    let fanOut = this.#fanOuts.get(key);
    if (fanOut === undefined) {
      const newTypes = (this.#newTypes.get(event.account) ?? 0) + 1;
      this.#newTypes.set(event.account, newTypes);
      fanOut = newTypes > TYPES_UNPLANNED ? Infinity : 1;
      this.#fanOuts.set(key, fanOut);
    }
    return fanOut;
  }
}
