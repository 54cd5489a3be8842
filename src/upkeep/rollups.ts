import { SECOND } from "../rules/duration.ts";
import type { DutyWork } from "../runtime/duty.ts";
import type { Store } from "../store/store.ts";

/** A request for stats folds what is left, so the interval only bounds how much that is. */
export function rollups({ store }: { store: Pick<Store, "foldTallies"> }): DutyWork {
  return { name: "rollups", everyMs: 2 * SECOND, step: () => store.foldTallies() };
}
