import type { Engine } from "../engine/engine.ts";
import { SECOND } from "../rules/duration.ts";
import type { Clock } from "../runtime/clock.ts";
import type { DutyWork } from "../runtime/duty.ts";

/** Finishes switching `ordered` off over long queues, with the lanes taking turns. An edit starts this at once. */
export function unordering({ engine, clock }: { engine: Pick<Engine, "endOrder">; clock: Clock }): DutyWork {
  let last: string | undefined;
  return {
    name: "unordering",
    everyMs: 5 * SECOND,
    async step() {
      last = await engine.endOrder(last ?? "", clock.now());
      return last !== undefined;
    },
  };
}
