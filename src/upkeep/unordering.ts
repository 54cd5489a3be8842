import type { Logger } from "pino";
import type { Engine } from "../engine/engine.ts";
import { SECOND } from "../rules/duration.ts";
import type { Clock } from "../runtime/clock.ts";
import type { DutyWork } from "../runtime/duty.ts";
import { roundRobin } from "./round-robin.ts";

interface UnorderingServices {
  engine: Pick<Engine, "unorderedLanes" | "endOrder">;
  clock: Clock;
  log: Logger;
}

/** Finishes switching `ordered` off over long queues, with the lanes taking turns. An edit starts this at once. */
export function unordering({ engine, clock, log }: UnorderingServices): DutyWork {
  const jobs = {
    failure: "A step of switching `ordered` off at this endpoint failed, and will be tried again",
    list: () => engine.unorderedLanes(),
    step: (id: string) => engine.endOrder(id, clock.now()).then(() => true),
  };
  return { name: "unordering", everyMs: 5 * SECOND, step: roundRobin(jobs, log) };
}
