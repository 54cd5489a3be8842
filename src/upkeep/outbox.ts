import type { Clock } from "../runtime/clock.ts";
import type { DutyWork } from "../runtime/duty.ts";
import type { Store } from "../store/store.ts";

/** Nothing announces a row in the outbox, so this is how long one may wait. An empty look costs very little. */
const POLL_MS = 200;

export function outbox(
  { store, clock }: { store: Pick<Store, "drainOutbox">; clock: Clock },
  retentionMs: number,
): DutyWork {
  return {
    name: "outbox",
    everyMs: POLL_MS,
    step: () => store.drainOutbox(clock.now(), clock.now() - retentionMs),
  };
}
