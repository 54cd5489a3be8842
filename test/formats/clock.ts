import type { Clock } from "../../src/runtime/clock.ts";
import { TestClock } from "../support/clock.ts";

/** A test clock that stands at `time`. By itself one starts at the present, and cannot go back. */
export function clockAt(time: number): Clock {
  const clock = new TestClock();
  const lag = clock.now() - time;
  return { now: () => time, at: (due, callback) => clock.at(due + lag, callback) };
}
