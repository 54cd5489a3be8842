import { MINUTE } from "../rules/duration.ts";
import type { DutyWork } from "../runtime/duty.ts";
import type { Store } from "../store/store.ts";

/** After an upgrade, marks the history that was already there. The interval only matters after a failure. */
export function marks({ store }: { store: Pick<Store, "markHistory"> }): DutyWork {
  return { name: "marks", everyMs: MINUTE, step: () => store.markHistory() };
}
