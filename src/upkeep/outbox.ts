import type { Logger } from "pino";
import type { Outbox } from "../engine/outbox.ts";
import { complaint } from "../runtime/complaint.ts";
import type { DutyWork } from "../runtime/duty.ts";

/** Nothing announces a row in the outbox, so this is how long one may wait. An empty look costs very little. */
const POLL_MS = 200;

export function drainOutbox({ log }: { log: Logger }, outbox: Outbox): DutyWork {
  const complain = complaint(
    log,
    "Could not publish from the outbox; the events stay there, and will be tried again",
  );
  return {
    name: "outbox",
    everyMs: POLL_MS,
    async step(nudge) {
      const { begun, isAtEnd } = await outbox.look();
      // An account whose slice has ended may have more.
      for (const slice of begun) slice.then(nudge, (err) => complain({ err }));
      return !isAtEnd;
    },
  };
}
