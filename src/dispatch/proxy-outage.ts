// A delivery that the proxy fails stays queued as it was, and its lane is suspended. Thousands of lanes must not all keep
// trying. So one a second does, and the first answer from any receiver lets the others go on.

import type { Logger } from "pino";
import type { Activity } from "../metrics/activity.ts";
import { SECOND } from "../rules/duration.ts";
import type { Clock } from "../runtime/clock.ts";
import { complaint } from "../runtime/complaint.ts";
import { FairQueue } from "../runtime/fair-queue.ts";
import type { Lane } from "./lane.ts";

interface OutageServices {
  clock: Clock;
  log: Logger;
  activity: Pick<Activity, "countProxyFault">;
}

export function proxyComplaint(log: Logger): (details: object) => void {
  return complaint(log, "The proxy in RELAY_PROXY_URL cannot be used. Deliveries wait for it");
}

export class ProxyOutage {
  readonly #services: OutageServices;
  readonly #wake: (lane: Lane) => void;
  readonly #complain: (details: object) => void;
  readonly #suspended = new FairQueue<Lane>();
  #cancelTry: (() => void) | undefined;
  /**
   * A second has passed since the suspended lanes were last all let go. A proxy that is overloaded serves some lanes and
   * fails others, and those must not try again after every answer.
   */
  #mayLetAllGo = false;

  constructor(services: OutageServices, wake: (lane: Lane) => void) {
    this.#services = services;
    this.#wake = wake;
    this.#complain = proxyComplaint(services.log);
  }

  noteFault(lane: Lane, cause: string): void {
    this.#services.activity.countProxyFault();
    this.#complain({ cause, endpoint_id: lane.endpointId });
    if (!lane.suspend()) return;
    this.#suspended.push(lane.account, lane);
    this.#tryLater();
  }

  noteAnswer(): void {
    if (!this.#mayLetAllGo) return;
    this.#mayLetAllGo = false;
    while (!this.#suspended.isEmpty) this.#letOneGo();
  }

  stop(): void {
    this.#cancelTry?.();
    this.#cancelTry = () => {};
  }

  #tryLater(): void {
    this.#cancelTry ??= this.#services.clock.after(SECOND, () => {
      this.#cancelTry = undefined;
      this.#mayLetAllGo = true;
      this.#letOneGo();
      if (!this.#suspended.isEmpty) this.#tryLater();
    });
  }

  #letOneGo(): void {
    const lane = this.#suspended.shift();
    if (!lane) return;
    lane.unsuspend();
    this.#wake(lane);
  }
}
