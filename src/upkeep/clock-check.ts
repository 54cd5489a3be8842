import type { Logger } from "pino";
import type { Engine } from "../engine/engine.ts";
import { MINUTE, SECOND } from "../rules/duration.ts";

/** Far more than synchronised clocks differ by, and less than receivers allow a signature's timestamp to be off. */
const MOST_SKEW_MS = MINUTE;

/** Compares the system's clock with the database's. A node that is years ahead would purge all history. */
export class ClockCheck {
  /** How far this node was ahead of the database at the last check. */
  skewMs = 0;
  readonly #services: { engine: Pick<Engine, "databaseTime">; log: Logger };

  constructor(services: { engine: Pick<Engine, "databaseTime">; log: Logger }) {
    this.#services = services;
  }

  async isRight(): Promise<boolean> {
    const { engine, log } = this.#services;
    const [asked, theirs, answered] = [Date.now(), await engine.databaseTime(), Date.now()];
    const wasRight = Math.abs(this.skewMs) <= MOST_SKEW_MS;
    // The database read its clock at some moment in between, so a slow answer is not taken for skew.
    this.skewMs = theirs < asked ? asked - theirs : Math.min(0, answered - theirs);
    const isRight = Math.abs(this.skewMs) <= MOST_SKEW_MS;

    if (wasRight && !isRight) {
      const skew_seconds = Math.round(this.skewMs / SECOND);
      log.error(
        { skew_seconds },
        "This node's clock is far from the database's. It purges nothing until they agree",
      );
    } else if (isRight && !wasRight) {
      log.info("This node's clock agrees with the database's again");
    }
    return isRight;
  }
}
