// A purge that only got idle time would lose to any lasting load. So it pays as it goes: each slice deletes
// as many rows as the node has written since the last one, and a few more to catch up.

import type { Engine } from "../engine/engine.ts";
import { DAY, MINUTE, SECOND } from "../rules/duration.ts";
import type { Clock } from "../runtime/clock.ts";
import type { DutyWork } from "../runtime/duty.ts";
import { SLICE_ROWS } from "../store/log/slices.ts";
import type { ClockCheck } from "./clock-check.ts";
import { Passes } from "./passes.ts";

/** The purge trails the API by this much, so that a resend at the last moment still finds its event. */
export const PURGE_LAG_MS = 5 * SECOND;

/** It catches up in one go, and a short interval keeps that brief. */
const EVERY_MS = SECOND;

/** After a stall much may have been written, and one slice must still not hold the writer for long. */
const MOST_ROWS = 5000;

interface PurgeServices {
  engine: Pick<
    Engine,
    | "purgeEvents"
    | "purgeDeliveries"
    | "purgeTags"
    | "purgeRecords"
    | "purgeAuditLog"
    | "eraseDeletedEndpoints"
  >;
  clock: Clock;
  clockCheck: Pick<ClockCheck, "isRight">;
  activity: { readonly rowsWritten: { events: number; deliveries: number } };
}

/** Deletes what is past retention, and what deleted endpoints left. No duty waits for another. */
export function purges(
  { engine, clock, clockCheck, activity }: PurgeServices,
  { retentionMs, auditRetentionMs }: { retentionMs: number; auditRetentionMs: number },
): DutyWork[] {
  /** Undefined if the clock cannot be trusted. It is read before the check, so that a step in between does no harm. */
  async function times() {
    const now = clock.now();
    return (await clockCheck.isRight()) ? { now, cutoff: now - retentionMs - PURGE_LAG_MS } : undefined;
  }

  function history(
    table: "events" | "deliveries",
    purgeSlice: PurgeServices["engine"]["purgeEvents"],
  ): DutyWork {
    const passes = new Passes(table === "events" ? "evt" : "dlv");
    let paidFor = 0;
    return {
      name: `purge ${table}`,
      everyMs: EVERY_MS,
      async step() {
        const time = await times();
        if (!time) return false;
        const owed = passes.isUnderWay ? activity.rowsWritten[table] - paidFor : 0;
        paidFor = activity.rowsWritten[table];
        const rows = Math.min(SLICE_ROWS + owed, MOST_ROWS);
        passes.reach(await purgeSlice(time.cutoff, passes.place(time.now), rows), time);
        return passes.isUnderWay;
      },
    };
  }

  const tagPasses = new Passes("evt");
  async function purgeTags(): Promise<boolean> {
    const time = await times();
    if (!time) return false;
    // A day late, so that a purge of events that has fallen behind leaves this little to step over.
    const [now, cutoff] = [time.now, time.cutoff - DAY];
    tagPasses.reach(await engine.purgeTags(cutoff, tagPasses.place(now), SLICE_ROWS), { now, cutoff });
    return tagPasses.isUnderWay;
  }

  return [
    history("events", engine.purgeEvents),
    history("deliveries", engine.purgeDeliveries),
    { name: "purge tags", everyMs: 5 * SECOND, step: purgeTags },
    {
      name: "purge records",
      everyMs: 5 * SECOND,
      step: () => times().then((time) => time && engine.purgeRecords(time.cutoff, time.now)),
    },
    {
      name: "purge audit log",
      everyMs: MINUTE,
      step: () => times().then((time) => time && engine.purgeAuditLog(time.now - auditRetentionMs)),
    },
    { name: "erase deleted endpoints", everyMs: 5 * SECOND, step: () => engine.eraseDeletedEndpoints() },
  ];
}
