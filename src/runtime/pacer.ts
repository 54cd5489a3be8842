import { setImmediate } from "node:timers/promises";

const SLICE_MS = 2;

/** Gives a promise to wait for when the slice is used up. */
export type GiveWay = () => Promise<void> | undefined;

/** Cuts long computing into slices, between which the others in its thread get to run. */
export function pacer(): GiveWay {
  let sliceEnd = performance.now() + SLICE_MS;
  return () => {
    if (performance.now() < sliceEnd) return undefined;
    return setImmediate().then(() => {
      sliceEnd = performance.now() + SLICE_MS;
    });
  };
}
