import fc from "fast-check";
import { expect, test } from "vitest";
import { Grouper } from "../../src/runtime/grouper.ts";

/** Answers in capitals, `most` inputs at a time. An input weighs its length, and `!` fails its group. */
function shouter(capacity: number, most = Infinity) {
  const groups: string[][] = [];
  const grouper = new Grouper<string, string>({
    capacity,
    weigh: (input) => input.length,
    async run(inputs) {
      groups.push(inputs);
      if (inputs.includes("!")) throw new Error("Storage is down");
      return inputs.slice(0, most).map((input) => input.toUpperCase());
    },
  });
  return { grouper, groups, call: (input: string) => grouper.call(input.charAt(0), input) };
}

test("calls that arrive together share a group up to its capacity, with accounts taking turns", async () => {
  const { grouper, groups, call } = shouter(4);
  for (const input of ["a1", "a2", "a3", "b1", "a-heavy-one"]) void call(input);
  await grouper.idle();
  expect(groups).toEqual([["a1", "b1"], ["a2", "a3"], ["a-heavy-one"]]);
});

test("a failure rejects its group and those who wait, and later calls start afresh", async () => {
  const { groups, call } = shouter(1);
  const rejected = { status: "rejected", reason: new Error("Storage is down") };
  expect(await Promise.allSettled(["!", "a"].map(call))).toEqual([rejected, rejected]);
  expect(await call("b")).toBe("B");
  expect(groups).toEqual([["!"], ["b"]]);
});

test("each call gets its own answer, however few a run gives", async () => {
  const inputs = fc.array(fc.stringMatching(/^[a-c]{1,4}$/), { maxLength: 30, size: "max" });
  const small = fc.integer({ min: 1, max: 9 });
  const property = fc.asyncProperty(inputs, small, small, async (all, capacity, most) => {
    const { call } = shouter(capacity, most);
    expect(await Promise.all(all.map(call))).toEqual(all.map((input) => input.toUpperCase()));
  });
  await fc.assert(property, { seed: 8420 });
});
