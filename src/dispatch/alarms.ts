import type { Clock } from "../runtime/clock.ts";
import type { Lane } from "./lane.ts";

/** Wakes each lane when time alone gives it something to do: a retry falls due, or its pace allows a start. */
export class Alarms {
  readonly #clock: Clock;
  readonly #wake: (lane: Lane) => void;
  readonly #alarms = new Map<Lane, { dueAt: number; startAt: number; cancel(): void }>();

  constructor(clock: Clock, wake: (lane: Lane) => void) {
    this.#clock = clock;
    this.#wake = wake;
  }

  /** `now` and `elapsed` are the times at which the lane last looked for something to do. */
  set(lane: Lane, now: number, elapsed: number): void {
    const dueAt = lane.dueAt > now ? lane.dueAt : Infinity;
    const startAt = lane.nextStartAt > elapsed ? lane.nextStartAt : Infinity;
    const alarm = this.#alarms.get(lane);
    if ((alarm?.dueAt ?? Infinity) === dueAt && (alarm?.startAt ?? Infinity) === startAt) return;

    this.clear(lane);
    const waitMs = Math.min(dueAt - now, startAt - elapsed);
    if (waitMs === Infinity) return;
    const cancel = this.#clock.after(waitMs, () => {
      this.#alarms.delete(lane);
      this.#wake(lane);
    });
    this.#alarms.set(lane, { dueAt, startAt, cancel });
  }

  clear(lane: Lane): void {
    this.#alarms.get(lane)?.cancel();
    this.#alarms.delete(lane);
  }

  clearAll(): void {
    for (const lane of this.#alarms.keys()) this.clear(lane);
  }
}
