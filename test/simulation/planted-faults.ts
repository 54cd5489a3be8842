// Faults that a change to src/dispatch could bring in. Each is planted by replacing one real method.

import { vi } from "vitest";
import { Lane } from "../../src/dispatch/lane.ts";
import { Lease } from "../../src/dispatch/lease.ts";
import { Lookout } from "../../src/dispatch/lookout.ts";
import { Pace } from "../../src/dispatch/pace.ts";
import { Recorder } from "../../src/dispatch/recorder.ts";
import { systemClock } from "../../src/runtime/clock.ts";
import type { Check } from "./checks.ts";

export interface PlantedFault {
  fault: string;
  /** The check that must notice. */
  check: Check;
  /** A seed that shows it. The search starts there, and goes on if a change has moved the fault to other seeds. */
  seed: number;
  plant(): void;
}

const { allows } = Pace.prototype;
const { endAttempt, endRead, review } = Lane.prototype;
const { look, start } = Lookout.prototype;
const { record } = Recorder.prototype;

type Reading = NonNullable<Parameters<Lane["endRead"]>[1]>;

/** Has every lane take in something other than what it read. */
function misread(change: (reading: Reading) => Reading): void {
  vi.spyOn(Lane.prototype, "endRead").mockImplementation(function (this: Lane, request, reading, ...rest) {
    endRead.call(this, request, reading && change(reading), ...rest);
  });
}

export const PLANTED_FAULTS: PlantedFault[] = [
  {
    fault: "an ordered lane goes on after a failure",
    check: "order",
    seed: 2,
    plant: () =>
      vi.spyOn(Lane.prototype, "endAttempt").mockImplementation(function (
        this: Lane,
        delivery,
        outcome,
        ...times
      ) {
        endAttempt.call(this, delivery, outcome && { ...outcome, response_status_code: 200 }, ...times);
      }),
  },
  {
    fault: "a lane allows one attempt too many",
    check: "concurrency",
    seed: 2,
    plant: () =>
      vi.spyOn(Pace.prototype, "allows").mockImplementation(function (this: Pace, limits, elapsed) {
        return allows.call(this, { ...limits, max_concurrency: limits.max_concurrency + 1 }, elapsed);
      }),
  },
  {
    fault: "a node sends after its lease has run out",
    check: "owner",
    seed: 57,
    plant: () => vi.spyOn(Lease.prototype, "isValid", "get").mockReturnValue(true),
  },
  {
    fault: "a lane does not wait for its rate limit",
    check: "rate",
    seed: 1,
    plant: () =>
      vi.spyOn(Pace.prototype, "allows").mockImplementation(function (this: Pace, limits) {
        return allows.call(this, limits, Infinity);
      }),
  },
  {
    fault: "a lane overlooks that its endpoint was disabled",
    check: "disabled",
    seed: 2,
    plant: () => misread(({ window, target }) => ({ window, target: target && { ...target, epoch: 0 } })),
  },
  {
    fault: "a lane overlooks that its endpoint is paused",
    check: "paused",
    seed: 1,
    plant: () =>
      misread(({ window, target }) => ({ window, target: target && { ...target, paused: false } })),
  },
  {
    fault: "a node overlooks that the service is paused",
    check: "paused",
    seed: 7,
    plant() {
      vi.spyOn(Lookout.prototype, "start").mockImplementation(function (this: Lookout) {
        Object.defineProperty(this, "isServicePaused", { get: () => false, set() {} });
        return start.call(this);
      });
    },
  },
  {
    fault: "a paused lane keeps asking for its queue",
    check: "spinning",
    seed: 1,
    plant: () =>
      vi.spyOn(Lane.prototype, "endRead").mockImplementation(function (this: Lane, ...read) {
        endRead.apply(this, read);
        if (this.target?.paused) this.dueAt = 0;
      }),
  },
  {
    fault: "a paused lane is never released",
    check: "resting",
    seed: 1,
    plant: () =>
      vi.spyOn(Lane.prototype, "review").mockImplementation(function (this: Lane) {
        review.call(this);
        if (this.target?.paused) this.hadWork = true;
      }),
  },
  {
    fault: "a node overlooks that the service was resumed",
    check: "ending",
    seed: 5,
    plant: () =>
      vi.spyOn(Lookout.prototype, "look").mockImplementation(async function (this: Lookout) {
        if (!this.isServicePaused) await look.call(this);
      }),
  },
  {
    fault: "a node denies that an attempt has begun",
    check: "cancelled",
    seed: 12,
    plant: () => vi.spyOn(Lane.prototype, "hasBegun").mockReturnValue(false),
  },
  {
    fault: "a node never answers for what was cancelled",
    check: "ending",
    seed: 5,
    plant: () => vi.spyOn(Lookout.prototype, "look").mockResolvedValue(),
  },
  {
    fault: "a node drops the outcome of a cancelled delivery",
    check: "ending",
    seed: 55,
    plant() {
      const asked = vi.spyOn(Lane.prototype, "hasBegun");
      vi.spyOn(Recorder.prototype, "record").mockImplementation(async function (
        this: Recorder,
        account,
        report,
      ) {
        const isCancelled = asked.mock.calls.some(([id]) => id === report.id);
        return isCancelled ? { version: 0, due_at: undefined } : record.call(this, account, report);
      });
    },
  },
  {
    fault: "the recorder does not wait out an outage",
    check: "duplicate",
    seed: 1,
    plant() {
      vi.spyOn(Recorder.prototype, "record").mockImplementation(function (this: Recorder, ...report) {
        this.giveUpAfter(0);
        return record.apply(this, report);
      });
    },
  },
  {
    fault: "a suspended lane stays so",
    check: "ending",
    seed: 4,
    plant: () => vi.spyOn(Lane.prototype, "unsuspend").mockReturnValue(),
  },
  {
    fault: "waiting is measured by the time of day",
    check: "ending",
    seed: 9,
    plant: () => vi.spyOn(systemClock, "elapsed").mockImplementation(() => Date.now()),
  },
  {
    fault: "a lane that storage fails tries again at once",
    check: "spinning",
    seed: 1,
    plant: () => vi.spyOn(Lane.prototype, "suspend").mockReturnValue(false),
  },
  {
    fault: "a lane keeps believing in a version that storage has lost",
    check: "spinning",
    seed: 19,
    plant() {
      const newest = new WeakMap<Lane, number>();
      vi.spyOn(Lane.prototype, "endRead").mockImplementation(function (this: Lane, ...read) {
        endRead.apply(this, read);
        newest.set(this, Math.max(newest.get(this) ?? 0, this.target?.version ?? 0));
        this.noteVersion(newest.get(this) ?? 0);
      });
    },
  },
];
