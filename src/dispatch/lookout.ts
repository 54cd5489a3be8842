// A wake-up can be lost, and a review comes only once a second. A pause must hold sooner than that on every node,
// so each also asks storage for it, four times a second. It also answers there for the deliveries that have been
// cancelled in its lanes, since whoever cancelled them is waiting to hear whether an attempt had begun.

import type { Logger } from "pino";
import type { Engine } from "../engine/engine.ts";
import { SECOND } from "../rules/duration.ts";
import type { Pausable } from "../rules/pauses.ts";
import type { Clock } from "../runtime/clock.ts";
import { Duty } from "../runtime/duty.ts";
import type { Sender } from "../sending/sender.ts";
import type { CancellationRow } from "../store/tables.ts";
import type { Lane } from "./lane.ts";

const LOOK_MS = 250;

/** A pause is looked out for this long, which allows for a slow commit and for clocks that differ. */
const NEW_MS = 5 * SECOND;

interface LookoutServices {
  engine: Pick<Engine, "lookOut" | "answerCancellations">;
  sender: Pick<Sender, "withdraw">;
  clock: Clock;
  log: Logger;
}

/** What the lookout needs of its dispatcher. */
interface Owner {
  node(): string;
  lanes: ReadonlyMap<string, Lane>;
  advance(lane: Lane): void;
  /** The node may send again. */
  goOn(): void;
}

export class Lookout {
  isServicePaused = false;
  readonly #services: LookoutServices;
  readonly #owner: Owner;
  readonly #duty: Duty;
  /** Looks can overlap, and an answer that is older than the last one heeded must not undo it. */
  readonly #looks = { begun: 0, heeded: 0 };

  constructor(services: LookoutServices, owner: Owner) {
    this.#services = services;
    this.#owner = owner;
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
      this.#owner.node(),
      clock.now() - NEW_MS,
    );
    if (look < this.#looks.heeded) return;
    this.#looks.heeded = look;
    this.#heedService(isServicePaused);
    for (const subject of newPauses) this.#heedPause(subject);

    if (cancellations.length === 0) return;
    const underWay = cancellations.filter((each) => this.#heedCancellation(each));
    const idsOf = (some: CancellationRow[]) => some.map((each) => each.delivery_id);
    await engine.answerCancellations(idsOf(cancellations), idsOf(underWay));
  }

  #heedService(isServicePaused: boolean): void {
    if (isServicePaused === this.isServicePaused) return;
    this.isServicePaused = isServicePaused;
    if (isServicePaused) {
      this.#services.log.warn(
        "The service is paused, by the operator or because it was restored from a backup: deliveries wait, and no mail is sent. `relay resume` ends that",
      );
      this.#services.sender.withdraw();
    } else {
      this.#services.log.info("The service has been resumed");
      this.#owner.goOn();
    }
  }

  #heedPause({ account, endpoint_id }: Pausable): void {
    const { lanes } = this.#owner;
    for (const lane of endpoint_id ? [lanes.get(endpoint_id)] : lanes.values()) {
      if (lane?.account !== account || lane.target?.paused !== false) continue;
      lane.doubtTarget();
      this.#owner.advance(lane);
    }
  }

  /** No attempt of the delivery begins after this. True if one is under way. */
  #heedCancellation({ delivery_id, endpoint_id, version }: CancellationRow): boolean {
    const lane = this.#owner.lanes.get(endpoint_id);
    if (!lane) return false;
    lane.noteVersion(version);
    // The version alone would do, but after a failover it can be one that the lane already has.
    lane.dropWaiting();
    this.#owner.advance(lane);
    return lane.hasBegun(delivery_id);
  }
}
