import { Counter, Gauge, Histogram, Registry } from "prom-client";
import { CLOSURES, type Closure } from "../rules/closures.ts";
import { SECOND } from "../rules/duration.ts";
import { ATTEMPT_ERRORS, type Attempt, succeeded } from "../rules/outcome.ts";

/** `error_status` is a response that is neither 2xx nor a redirect. */
const OUTCOMES = ["succeeded", "error_status", ...ATTEMPT_ERRORS];

/** From a receiver next door to the longest built-in timeout. */
const DURATION_BUCKETS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 15];

/** From a send out of memory to an hour in a backlog. */
const DELAY_BUCKETS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10, 60, 600, 3600];

/** What this node has done since it started. Counts are plain numbers until a scrape reads them. */
export class Activity {
  readonly registry = new Registry();
  eventsPublished = 0;
  attemptsInFlight = 0;

  readonly #attempts = this.#counts("relay_attempts_total", "Attempts made.", "outcome", OUTCOMES);
  readonly #closures = this.#counts(
    "relay_closures_total",
    "Deliveries closed unsent.",
    "reason",
    Object.keys(CLOSURES),
  );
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
    if ("closure" in result) return increment(this.#closures, result.closure);
    const { outcome, started_at } = result.attempt;
    increment(this.#attempts, outcome.error ?? (succeeded(outcome) ? "succeeded" : "error_status"));
    this.#duration.observe(outcome.duration_ms / SECOND);
    if (delivery.attempts === 0) this.#delay.observe(Math.max(0, started_at - delivery.due_at) / SECOND);
  }

  /** Every series starts at zero, or Prometheus would miss its first increase. */
  #counts(name: string, help: string, label: string, values: string[]): Map<string, number> {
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

function increment(counts: Map<string, number>, key: string): void {
  counts.set(key, (counts.get(key) ?? 0) + 1);
}
