import { setTimeout as sleep } from "node:timers/promises";
import type { Engine } from "../engine/engine.ts";
import { SECOND } from "../rules/duration.ts";
import type { DutyWork } from "../runtime/duty.ts";

/** Publishers have the writer to themselves for this long after each step. */
const REST_MS = { working: 5, blocked: 500 };

/** An erasure starts this at once. The interval is for trying again after a fault. */
export function scrub({ engine }: { engine: Pick<Engine, "scrubFiles"> }): DutyWork {
  return {
    name: "scrub",
    everyMs: 2 * SECOND,
    async step() {
      const state = await engine.scrubFiles();
      if (state !== "idle") await sleep(REST_MS[state]);
      return state !== "idle";
    },
  };
}
