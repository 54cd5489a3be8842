import { Counter, Gauge, Histogram, Registry } from "prom-client";
import { CLOSURES, type Closure } from "../rules/closures.ts";
import { SECOND } from "../rules/duration.ts";
import { ATTEMPT_ERRORS, type Attempt, succeeded } from "../rules/outcome.ts";
import type { Ending } from "../rules/polling.ts";
import { addTo } from "../runtime/collections.ts";

/** `error_status` is a response that is neither 2xx nor a redirect. */
const OUTCOMES = ["succeeded", "error_status", ...ATTEMPT_ERRORS];

/** Where storage can fail a lane: reading its queue, fetching an event to start an attempt, or recording. */
const LANE_STEPS = ["read", "start", "record"] as const;
export type LaneStep = (typeof LANE_STEPS)[number];

/** From a receiver next door to the longest built-in timeout. */
const DURATION_BUCKETS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 15];

/** From a send out of memory to an hour in a backlog. */
const DELAY_BUCKETS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10, 60, 600, 3600];

/** What this node has done since it started. Counts are plain numbers until a scrape reads them. */
export class Activity {
  readonly registry = new Registry();
  eventsPublished = 0;
  attemptsInFlight = 0;
  /** In the units of the purge, which must delete as many. */
  readonly rowsWritten = { events: 0, deliveries: 0 };

  readonly #attempts = this.#counts("relay_attempts_total", "Attempts made.", "outcome", OUTCOMES);
  readonly #closures = this.#counts(
    "relay_closures_total",
    "Deliveries closed unsent.",
    "reason",
    Object.keys(CLOSURES),
  );
  readonly #laneFaults = this.#counts(
    "relay_lane_faults_total",
    "Times that storage failed an endpoint's deliveries.",
    "step",
    LANE_STEPS,
  );
  readonly #acknowledged = new Counter({
    name: "relay_polled_total",
    help: "Deliveries that a poll acknowledged.",
    registers: [this.registry],
  });
  readonly #proxyFaults = new Counter({
    name: "relay_proxy_faults_total",
    help: "Times that the proxy failed a delivery, which then waited for it.",
    registers: [this.registry],
  });
  readonly #duration = new Histogram({
    name: "relay_attempt_duration_seconds",
    help: "How long attempts took.",
    buckets: DURATION_BUCKETS,
    registers: [this.registry],
  });
  readonly #delay = new Histogram({
    name: "relay_first_attempt_delay_seconds",
    help: "From a publish or resend to the start of its first attempt.",
    buckets: DELAY_BUCKETS,
    registers: [this.registry],
  });

  constructor() {
    const published: Counter = new Counter({
      name: "relay_events_published_total",
      help: "Events that the API accepted, without duplicates.",
      registers: [this.registry],
      collect: () => {
        published.reset();
        published.inc(this.eventsPublished);
      },
    });
    const inFlight: Gauge = new Gauge({
      name: "relay_attempts_in_flight",
      help: "Attempts under way.",
      registers: [this.registry],
      collect: () => inFlight.set(this.attemptsInFlight),
    });
  }

  /** `delivery` is as it was taken from the queue. */
  count(delivery: { attempts: number; due_at: number }, result: { attempt: Attempt } | { closure: Closure }) {
    // A row for the attempt, and with the first, one for the delivery.
    this.rowsWritten.deliveries += delivery.attempts === 0 ? 2 : 1;
    if ("closure" in result) return addTo(this.#closures, result.closure, 1);
    const { outcome, started_at } = result.attempt;
    addTo(this.#attempts, outcome.error ?? (succeeded(outcome) ? "succeeded" : "error_status"), 1);
    this.#duration.observe(outcome.duration_ms / SECOND);
    if (delivery.attempts === 0) this.#delay.observe(Math.max(0, started_at - delivery.due_at) / SECOND);
  }

  countCancelled(deliveries: number): void {
    this.rowsWritten.deliveries += deliveries;
    if (deliveries > 0) addTo(this.#closures, "cancelled", deliveries);
  }

  countPolled(endings: Ending[]): void {
    this.rowsWritten.deliveries += endings.length;
    for (const ending of endings) {
      if (ending === "acknowledged") this.#acknowledged.inc();
      else addTo(this.#closures, ending, 1);
    }
  }

  countProxyFault(): void {
    this.#proxyFaults.inc();
  }

  countLaneFault(step: LaneStep): void {
    addTo(this.#laneFaults, step, 1);
  }

  /** Every series starts at zero, or Prometheus would miss its first increase. */
  #counts(name: string, help: string, label: string, values: readonly string[]): Map<string, number> {
    const counts = new Map(values.map((value) => [value, 0]));
    const counter: Counter = new Counter({
      name,
      help,
      labelNames: [label],
      registers: [this.registry],
      collect() {
        counter.reset();
        for (const [value, count] of counts) counter.inc({ [label]: value }, count);
      },
    });
    return counts;
  }
}
