import type { Engine } from "../engine/engine.ts";
import { SECOND } from "../rules/duration.ts";
import type { DutyWork } from "../runtime/duty.ts";

/** A request for stats folds what is left, so the interval only bounds how much that is. */
export function rollups({ engine }: { engine: Pick<Engine, "foldTallies"> }): DutyWork {
  return { name: "rollups", everyMs: SECOND / 2, step: () => engine.foldTallies() };
}
