// Faults that a change to src/dispatch could bring in. Each is planted by replacing one real method.

import { vi } from "vitest";
import { Lane } from "../../src/dispatch/lane.ts";
import { Lease } from "../../src/dispatch/lease.ts";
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
const { endAttempt, endRead } = Lane.prototype;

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
    seed: 1,
    plant: () =>
      vi.spyOn(Pace.prototype, "allows").mockImplementation(function (this: Pace, limits, elapsed) {
        return allows.call(this, { ...limits, max_concurrency: limits.max_concurrency + 1 }, elapsed);
      }),
  },
  {
    fault: "a node sends after its lease has run out",
    check: "owner",
    seed: 35,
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
    seed: 1,
    plant: () =>
      vi.spyOn(Lane.prototype, "endRead").mockImplementation(function (
        this: Lane,
        request,
        reading,
        ...rest
      ) {
        const target = reading?.target && { ...reading.target, epoch: 0 };
        endRead.call(this, request, reading && { ...reading, target }, ...rest);
      }),
  },
  {
    fault: "the recorder does not wait out an outage",
    check: "duplicate",
    seed: 1,
    plant() {
      const { record } = Recorder.prototype;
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
    seed: 2,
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
    seed: 14,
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
