import { SECOND } from "../rules/duration.ts";
import type { Clock } from "../runtime/clock.ts";
import type { DutyWork } from "../runtime/duty.ts";
import type { Store } from "../store/store.ts";

/** The node that accepts a replay starts on it at once. The interval is for one left by a node that died. */
export function replays(
  { store, clock }: { store: Pick<Store, "advanceReplays">; clock: Clock },
  retentionMs: number,
): DutyWork {
  return {
    name: "replays",
    everyMs: SECOND,
    step: () => store.advanceReplays(clock.now(), clock.now() - retentionMs),
  };
}
