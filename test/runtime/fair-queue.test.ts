import fc from "fast-check";
import { expect, test } from "vitest";
import { FairQueue } from "../../src/runtime/fair-queue.ts";

function drain<T>(queue: FairQueue<T>): (T | undefined)[] {
  const items = [];
  while (!queue.isEmpty) items.push(queue.shift());
  return items;
}

test("an item that is pushed again keeps its one place", () => {
  const queue = new FairQueue<string>();
  for (const item of ["x", "y", "x"]) queue.push("a", item);
  expect(drain(queue)).toEqual(["x", "y"]);
  expect(queue.shift()).toBeUndefined();
});

test("every key's first item comes before any key's second, and so on", () => {
  const property = fc.property(
    fc.array(fc.constantFrom(..."abcd"), { maxLength: 40, size: "max" }),
    (keys) => {
      const items = keys.map((key, index) => ({
        key,
        round: keys.slice(0, index).filter((each) => each === key).length,
      }));
      const queue = new FairQueue<(typeof items)[number]>();
      for (const item of items) queue.push(item.key, item);
      expect(drain(queue)).toEqual(
        items.sort((a, b) => a.round - b.round || keys.indexOf(a.key) - keys.indexOf(b.key)),
      );
    },
  );
  fc.assert(property, { seed: 8420 });
});
