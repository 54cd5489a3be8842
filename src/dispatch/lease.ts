import type { Logger } from "pino";
import type { Engine } from "../engine/engine.ts";
import { SECOND } from "../rules/duration.ts";
import { newId } from "../rules/ids.ts";
import { systemClock } from "../runtime/clock.ts";
import { Duty } from "../runtime/duty.ts";

/** With a renewal and a look for dead nodes every fifth of it, lanes are taken over within 20 s. */
export const LEASE_MS = 15 * SECOND;

type LeaseEngine = Pick<
  Engine,
  "joinNodes" | "renewLease" | "reapNodes" | "freeOrphanedLanes" | "leaveNodes" | "nodeLoads"
>;

/** This node's right to its lanes. It runs on real time, whatever clock the rest of Relay has. */
export class Lease {
  readonly #engine: LeaseEngine;
  readonly #log: Logger;
  readonly #onLapsed: () => void;
  readonly #leaseMs: number;
  #node = "";
  #validUntil = 0;
  #lapse: NodeJS.Timeout | undefined;
  #duties: Duty[] = [];

  /** `onLapsed` is called when `isValid` turns false, except by `stop`. */
  constructor(engine: LeaseEngine, log: Logger, onLapsed: () => void, leaseMs = LEASE_MS) {
    this.#engine = engine;
    this.#log = log;
    this.#onLapsed = onLapsed;
    this.#leaseMs = leaseMs;
  }

  /** A node that was given up for dead comes back under a new id, owning nothing. */
  get node(): string {
    return this.#node;
  }

  /** Turns false before any other node could take over, so that the two never send together. */
  get isValid(): boolean {
    return performance.now() < this.#validUntil;
  }

  /** `onRegained` is called whenever the lease is valid again after a lapse. */
  async start(onRegained: (isNewNode: boolean) => void): Promise<void> {
    await this.#renew();
    await this.#engine.freeOrphanedLanes();

    let regainedAt = performance.now();
    const renew = async () => {
      const [node, wasValid] = [this.#node, this.isValid];
      await this.#renew();
      if (wasValid && node === this.#node) return;
      regainedAt = performance.now();
      onRegained(node !== this.#node);
    };
    // After a database outage every lease has lapsed, and living nodes need time to renew theirs.
    const reap = async () => {
      if (this.isValid && performance.now() - regainedAt > this.#leaseMs / 3) await this.#engine.reapNodes();
    };
    const context = { clock: systemClock, log: this.#log };
    const everyMs = this.#leaseMs / 5;
    this.#duties = [
      new Duty({ name: "lease", everyMs, step: renew }, context).start(),
      new Duty({ name: "takeover", everyMs, step: reap }, context).start(),
    ];
  }

  /** The lane count of each node that has not missed a renewal. */
  loads(): Promise<Map<string, number>> {
    return this.#engine.nodeLoads(this.#leaseMs * 0.7);
  }

  /** Hands every lane over at once. */
  async stop(): Promise<void> {
    await Promise.all(this.#duties.map((duty) => duty.stop()));
    this.#validUntil = 0;
    clearTimeout(this.#lapse);
    await this.#engine
      .leaveNodes(this.#node)
      .catch((err) =>
        this.#log.warn({ err }, "Could not hand lanes over; they are free once the lease ends"),
      );
  }

  async #renew(): Promise<void> {
    const asked = performance.now();
    if (!(await this.#engine.renewLease(this.#node, this.#leaseMs))) {
      if (this.#node) {
        this.#log.warn({ node: this.#node }, "This node's lease ran out; it rejoins with no lanes");
        this.#end();
      }
      const node = newId("node", Date.now());
      await this.#engine.joinNodes(node, this.#leaseMs);
      this.#node = node;
    }
    this.#validUntil = asked + this.#leaseMs * 0.8;
    clearTimeout(this.#lapse);
    this.#lapse = setTimeout(() => this.#end(), Math.max(0, this.#validUntil - performance.now())).unref();
  }

  #end(): void {
    this.#validUntil = 0;
    this.#onLapsed();
  }
}
