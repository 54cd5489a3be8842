import { expect, test } from "vitest";
import { HANG_TIMEOUT_MS } from "../../faults/cast.ts";
import {
  ANSWERS,
  type Cancel,
  type Failure,
  type Kind,
  type Scope,
  type Window,
} from "../../faults/evidence.ts";
import type { Rule } from "../../faults/rules.ts";
import { arrive, broken, failure, fault, run } from "./evidence.ts";

/** The events of endpoint 7, in the order of publishing. */
export const [A, B, C] = [7, 107, 207];

/** What happens at endpoint 7, told step by step from 100 s on. Each step is logged as Relay should log it. */
export class Story {
  readonly evidence = run(A, B, C);
  readonly log = this.evidence.log;
  now = 100_000;

  constructor(kind: Kind, ordered = false) {
    this.evidence.roles[7] = { kind, ordered };
  }

  /** A request that is not in the log. Returns its receipt. */
  arrive(event: number, kind: Kind, node = 1): number {
    return arrive(this.evidence, event, { answer: ANSWERS[kind], at: this.now++, node });
  }

  succeed(...events: number[]): this {
    for (const event of events) this.log.receipts[event] = this.arrive(event, "healthy");
    return this;
  }

  fail(event: number, times = 1, logged: Partial<Failure> = {}): this {
    for (let time = 0; time < times; time++) {
      this.log.failures.push(failure(event, "500", { receipt: this.arrive(event, "failing"), ...logged }));
    }
    return this;
  }

  hang(event: number, logged: Partial<Failure> = {}): this {
    this.log.failures.push(failure(event, "timeout", { startedAt: this.now, ...logged }));
    this.arrive(event, "hanging");
    return this.wait(HANG_TIMEOUT_MS);
  }

  giveUp(event: number): this {
    this.log.notices.set("delivery.failed", 1);
    return this.close(event, null);
  }

  refuse(event: number): this {
    this.log.failures.push(failure(event, "410", { receipt: this.arrive(event, "gone") }));
    this.log.notices.set("endpoint.disabled", 1);
    return this.close(event, null).mark("gone");
  }

  close(event: number, closure: string | null = "endpoint_disabled"): this {
    this.log.failed.set(event, { closure, endedAt: this.now });
    return this;
  }

  /** Leaves the endpoint failing, or disabled for this reason. */
  mark(disabledReason: string | null): this {
    this.log.unhealthy = [{ endpoint: 7, disabledReason }];
    return this;
  }

  /** Moves the event's publish to now. */
  publish(event: number, deliveries: number): this {
    const { publishes } = this.evidence;
    publishes.sentAt[event] = this.now++;
    publishes.acknowledgedAt[event] = this.now++;
    publishes.deliveries[event] = this.log.deliveries[event] = deliveries;
    return this;
  }

  /** Pauses the endpoint from now on, for this long. */
  pause(scope: Scope, ms: number): this {
    this.evidence.pauses.push({ scope, endpoints: [7], from: this.now, to: this.now + ms });
    return this;
  }

  /** Only the call and its answer. */
  askToCancel(event: number, answer: Cancel["answer"]): this {
    this.evidence.cancels.push({
      route: "delivery",
      event,
      askedAt: this.now++,
      answeredAt: this.now++,
      answer,
    });
    return this;
  }

  cancel(event: number, answer: Cancel["answer"] = "not on the wire"): this {
    return this.askToCancel(event, answer).close(event, "cancelled");
  }

  wait(ms: number): this {
    this.now += ms;
    return this;
  }

  kill(): this {
    return this.suffer(fault("kill", 1, this.now / 1000, this.now / 1000 + 1)).wait(1000);
  }

  suffer(window: Window): this {
    this.evidence.windows.push(window);
    return this;
  }

  with(change: (story: this) => unknown): this {
    change(this);
    return this;
  }
}

type Case = [name: string, broken: Rule[], tell: (story: Story) => Story];

export function stories(kind: Kind, ordered: boolean, cases: Case[]): void {
  test.each(cases)("%s breaks %j", (_, rules, tell) => {
    expect(broken(tell(new Story(kind, ordered)).evidence)).toEqual(rules);
  });
}
