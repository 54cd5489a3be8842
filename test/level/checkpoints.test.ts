import { afterEach, expect, test, vi } from "vitest";
import type { CallKind } from "../../src/store/backend.ts";
import { Checkpoints } from "../../src/store/sqlite/checkpoints.ts";

afterEach(() => void vi.useRealTimers());

/** Runs transactions one after another, and gives the length of the log at which each would checkpoint. */
function pagesOf(...transactions: [kind: CallKind, ms: number, bulky?: "bulky"][]): number[] {
  vi.useFakeTimers();
  const checkpoints = new Checkpoints();
  return transactions.map(([kind, ms, bulky]) => {
    const pages = checkpoints.pagesFor({ kind, isBulky: bulky !== undefined });
    vi.advanceTimersByTime(ms);
    checkpoints.ended();
    return pages;
  });
}

test("checkpoints come early for a second after bulky work", () => {
  const bulk = pagesOf(["write", 1], ["write", 1, "bulky"], ...Array(6).fill(["shared", 200]));
  expect(bulk).toEqual([10_000, ...Array(6).fill(1000), 10_000]);
});

test("nobody checkpoints just after a long batch, unless another came just before it", () => {
  const batch = ["apart", 400, "bulky"] as [CallKind, number, "bulky"];
  expect(pagesOf(batch, ["shared", 50], ["write", 50], ["write", 1])).toEqual([0, 0, 0, 1000]);
  expect(pagesOf(batch, batch, ["shared", 1])).toEqual([0, 0, 1000]);
});
