import { vi } from "vitest";
import type { Random } from "./random.ts";

const START = Date.UTC(2026, 10, 6);

/** Stands in for `setTimeout` of node:timers/promises, which fake timers do not reach once it is imported. */
export function sleep<T = void>(ms: number, value?: T): Promise<T> {
  return new Promise((resolve) => setTimeout(() => resolve(value as T), ms));
}

/** Runs `work` with every timer, both clocks and `Math.random` under the simulation's control. */
export async function inSimulatedTime<T>(random: Random, work: () => Promise<T>): Promise<T> {
  const realRandom = Math.random;
  Math.random = () => random.fraction();
  vi.useFakeTimers({ now: START });
  try {
    return await work();
  } finally {
    vi.useRealTimers();
    Math.random = realRandom;
  }
}

export async function pass(ms: number): Promise<void> {
  await vi.advanceTimersByTimeAsync(ms);
}

/** Moves the time of day. Timers and `performance.now` are not affected. */
export function stepTimeOfDay(ms: number): void {
  vi.setSystemTime(Date.now() + ms);
}

/** What the time of day would be, had it never been stepped. */
export function trueTimeOfDay(): number {
  return START + performance.now();
}
