// A wake-up can be lost, and a review comes only once a second. A pause must hold sooner than that on every node,
// so each also asks storage for it, four times a second.

import type { Logger } from "pino";
import type { Engine } from "../engine/engine.ts";
import type { Clock } from "../runtime/clock.ts";
import { Duty } from "../runtime/duty.ts";

export const LOOK_MS = 250;

interface LookoutServices {
  engine: Pick<Engine, "lookOut">;
  clock: Clock;
  log: Logger;
}

export interface LookoutListener {
  servicePaused(): void;
  serviceResumed(): void;
  /** Some account or endpoint has been paused. */
  lanesPaused(): void;
}

export class Lookout {
  isServicePaused = false;
  readonly #services: LookoutServices;
  readonly #listener: LookoutListener;
  readonly #duty: Duty;
  #lastPausedAt: number | null = null;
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
    const { isServicePaused, lastPausedAt } = await this.#services.engine.lookOut();
    if (look < this.#looks.heeded) return;
    this.#looks.heeded = look;

    if (lastPausedAt !== this.#lastPausedAt) this.#listener.lanesPaused();
    this.#lastPausedAt = lastPausedAt;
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
