// A wake-up can be lost, and a review comes only once a second. A pause must hold sooner than that on every node,
// so each also asks storage for it, four times a second. It also answers there for the deliveries that have been
// cancelled in its lanes, since whoever cancelled them is waiting to hear whether an attempt had begun.

import type { Logger } from "pino";
import type { Engine } from "../engine/engine.ts";
import { SECOND } from "../rules/duration.ts";
import type { Pausable } from "../rules/pauses.ts";
import type { Clock } from "../runtime/clock.ts";
import { Duty } from "../runtime/duty.ts";
import type { CancellationRow } from "../store/tables.ts";

const LOOK_MS = 250;

/** A pause is looked out for this long, which allows for a slow commit and for clocks that differ. */
const NEW_MS = 5 * SECOND;

interface LookoutServices {
  engine: Pick<Engine, "lookOut" | "answerCancellations">;
  clock: Clock;
  log: Logger;
}

export interface LookoutListener {
  node(): string;
  servicePaused(): void;
  serviceResumed(): void;
  /** It is told of each at every look for some seconds. */
  paused(subject: Pausable): void;
  /** No attempt of the delivery begins after this. True if one is under way. */
  cancelled(cancellation: CancellationRow): boolean;
}

export class Lookout {
  isServicePaused = false;
  readonly #services: LookoutServices;
  readonly #listener: LookoutListener;
  readonly #duty: Duty;
  /** Looks can overlap, and an answer that is older than the last one heeded must not undo it. */
  readonly #looks = { begun: 0, heeded: 0 };

  constructor(services: LookoutServices, listener: LookoutListener) {
    this.#services = services;
    this.#listener = listener;
    this.#duty = new Duty({ name: "lookout", everyMs: LOOK_MS, step: () => this.look() }, services);
  }

  /** Resolves once it knows whether the service is paused. */
  async start(): Promise<void> {
    await this.look();
    this.#duty.start();
  }

  stop(): Promise<void> {
    return this.#duty.stop();
  }

  /** Once this resolves, the node heeds all that was stored before the call. */
  async look(): Promise<void> {
    const look = ++this.#looks.begun;
    const { engine, clock } = this.#services;
    const { isServicePaused, newPauses, cancellations } = await engine.lookOut(
      this.#listener.node(),
      clock.now() - NEW_MS,
    );
    if (look < this.#looks.heeded) return;
    this.#looks.heeded = look;
    this.#heedService(isServicePaused);
    for (const subject of newPauses) this.#listener.paused(subject);

    if (cancellations.length === 0) return;
    const underWay = cancellations.filter((each) => this.#listener.cancelled(each));
    const idsOf = (some: CancellationRow[]) => some.map((each) => each.delivery_id);
    await engine.answerCancellations(idsOf(cancellations), idsOf(underWay));
  }

  #heedService(isServicePaused: boolean): void {
    if (isServicePaused === this.isServicePaused) return;
    this.isServicePaused = isServicePaused;
    if (isServicePaused) {
      this.#services.log.warn(
        "The service is paused: deliveries wait, and no mail is sent. `relay resume` ends that",
      );
      this.#listener.servicePaused();
    } else {
      this.#services.log.info("The service has been resumed");
      this.#listener.serviceResumed();
    }
  }
}
