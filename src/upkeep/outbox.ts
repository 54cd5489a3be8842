import type { Logger } from "pino";
import type { Outbox } from "../engine/outbox.ts";
import { SECOND } from "../rules/duration.ts";
import type { Clock } from "../runtime/clock.ts";
import { complaint } from "../runtime/complaint.ts";
import type { DutyWork } from "../runtime/duty.ts";

/** Nothing announces a row in the outbox, so this is how long one may wait. An empty look costs very little. */
const POLL_MS = 200;

/** For this long after a slice has been published, more is likely to come, and looks are this far apart. */
const BUSY = { forMs: SECOND, pollMs: 25 };

export function drainOutbox({ log, clock }: { log: Logger; clock: Clock }, outbox: Outbox): DutyWork {
  const complain = complaint(
    log,
    "Could not publish from the outbox; the events stay there, and will be tried again",
  );
  let busyUntil = -Infinity;
  let cancelLook = () => {};
  return {
    name: "outbox",
    everyMs: POLL_MS,
    async step(nudge) {
      const { begun, isAtEnd } = await outbox.look();
      // An account whose slice has ended may have more.
      const lookAgain = () => {
        busyUntil = clock.elapsed() + BUSY.forMs;
        nudge();
      };
      for (const slice of begun) slice.then(lookAgain, (err) => complain({ err }));
      cancelLook();
      if (clock.elapsed() < busyUntil) cancelLook = clock.after(BUSY.pollMs, nudge);
      return !isAtEnd;
    },
  };
}
