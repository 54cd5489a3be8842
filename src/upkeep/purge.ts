import { SECOND } from "../rules/duration.ts";
import type { Clock } from "../runtime/clock.ts";
import type { DutyWork } from "../runtime/duty.ts";
import type { Store } from "../store/store.ts";

/** The purge trails the API by this much, so that a resend at the last moment still finds its event. */
export const PURGE_LAG_MS = 5 * SECOND;

type PurgeStore = Pick<
  Store,
  | "purgeDeliveries"
  | "purgeEvents"
  | "eraseDeletedEndpoints"
  | "purgeSignIns"
  | "purgeRollups"
  | "purgeReplays"
  | "purgeRejectedEvents"
  | "purgeKeyedCalls"
  | "purgeMarks"
>;

/** Deletes, a small batch at a time, what is past retention and what deleted endpoints left. */
export function purge({ store, clock }: { store: PurgeStore; clock: Clock }, retentionMs: number): DutyWork {
  let lastEvent: string | undefined;
  return {
    name: "purge",
    everyMs: 5 * SECOND,
    async step() {
      const cutoff = clock.now() - retentionMs - PURGE_LAG_MS;
      await store.purgeSignIns(clock.now());
      await store.purgeReplays(cutoff);
      const more = [
        await store.eraseDeletedEndpoints(),
        await store.purgeDeliveries(cutoff),
        await store.purgeRollups(cutoff, clock.now()),
        await store.purgeRejectedEvents(cutoff),
        await store.purgeKeyedCalls(clock.now()),
        await store.purgeMarks(cutoff),
      ];
      lastEvent = await store.purgeEvents(cutoff, lastEvent ?? "");
      return more.includes(true) || lastEvent !== undefined;
    },
  };
}
