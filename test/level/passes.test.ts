import { expect, test } from "vitest";
import { HOUR, SECOND } from "../../src/rules/duration.ts";
import { firstIdAt } from "../../src/rules/ids.ts";
import { Passes } from "../../src/upkeep/passes.ts";

/** Runs a pass a second for two hours, over this many slices that it must step over. Returns when each full one began. */
function fullPasses(slices: number): number[] {
  const kept = Array.from({ length: slices }, (_, index) => firstIdAt("evt", index + 1));
  const passes = new Passes("evt");
  const begun = [];
  for (let now = HOUR; now < 3 * HOUR; now += SECOND) {
    if (passes.place(now) === "") begun.push(now - HOUR);
    do {
      const after = passes.place(now);
      passes.reach(
        kept.find((id) => id > after),
        { now, cutoff: now },
      );
    } while (passes.isUnderWay);
  }
  return begun;
}

test("the purge goes back over kept events the more rarely the more there are, and at least once an hour", () => {
  expect(fullPasses(0)).toHaveLength(7200);
  expect(fullPasses(6).slice(0, 4)).toEqual([0, 1, 61, 121].map((seconds) => seconds * SECOND));
  expect(fullPasses(400)).toEqual([0, SECOND, HOUR + SECOND]);
});
