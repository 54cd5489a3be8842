import { afterEach, expect, test, vi } from "vitest";
import type { CallKind } from "../../src/store/backend.ts";
import { Checkpoints } from "../../src/store/sqlite/checkpoints.ts";

afterEach(() => void vi.useRealTimers());

/** Runs transactions one after another, and gives the length of the log at which each would checkpoint. */
function pagesOf(...transactions: [kind: CallKind, ms: number, bulky?: "bulky"][]): number[] {
  vi.useFakeTimers();
  const checkpoints = new Checkpoints();
  return transactions.map(([kind, ms, bulky]) => {
    const begunAt = performance.now();
    vi.advanceTimersByTime(ms);
    return checkpoints.pagesFor({ kind, isBulky: bulky !== undefined }, begunAt);
  });
}

test("all but shared groups checkpoint early, for a second after bulky work", () => {
  const pages = pagesOf(["write", 1], ["apart", 1, "bulky"], ["shared", 1], ...Array(7).fill(["write", 150]));
  expect(pages).toEqual([10_000, 1000, 10_000, ...Array(6).fill(1000), 10_000]);
});

test("nobody checkpoints just after a long batch, unless another came just before it", () => {
  const batch: [CallKind, number, "bulky"] = ["apart", 400, "bulky"];
  expect(pagesOf(batch, ["shared", 100], ["write", 100], ["write", 100])).toEqual([0, 0, 0, 1000]);
  expect(pagesOf(batch, batch)).toEqual([0, 1000]);
});
