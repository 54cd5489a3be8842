import type { Engine } from "../engine/engine.ts";
import { MINUTE } from "../rules/duration.ts";
import type { DutyWork } from "../runtime/duty.ts";

/** After an upgrade, marks the history that was already there. The interval only matters after a failure. */
export function marks({ engine }: { engine: Pick<Engine, "markHistory"> }): DutyWork {
  return { name: "marks", everyMs: MINUTE, step: () => engine.markHistory() };
}
