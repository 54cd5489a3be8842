import fc from "fast-check";
import { expect, test } from "vitest";
import { Contention, storageUnavailable } from "../../src/rules/refusal.ts";
import { Grouper, type GroupWork } from "../../src/runtime/grouper.ts";

const OUTAGE = storageUnavailable(new Error("Storage is down"));
const FAULT = new Error("A fault");

/**
 * Answers in capitals. An input weighs its length, and its first letter is its account. One with `!` is an
 * outage, with `?` a fault, and with `#` runs into a lock, which outside a shared group it waits for.
 */
function shouter(capacity: number, more: Partial<GroupWork<string, string>> = {}) {
  const groups: string[][] = [];
  let unlock = () => {};
  const unlocked = new Promise<void>((resolve) => {
    unlock = resolve;
  });
  const grouper = new Grouper<string, string>({
    capacity,
    weigh: (input) => input.length,
    async run(inputs, isApart) {
      groups.push(inputs);
      const has = (mark: string) => inputs.some((input) => input.includes(mark));
      if (has("!")) throw OUTAGE;
      if (has("?")) throw FAULT;
      if (has("#") && !isApart) throw new Contention(undefined);
      if (has("#")) await unlocked;
      return inputs.map((input) => input.toUpperCase());
    },
    ...more,
  });
  return { grouper, groups, unlock, call: (input: string) => grouper.call(input.charAt(0), input) };
}

test("calls that arrive together share a group up to its capacity, with accounts taking turns", async () => {
  const { grouper, groups, call } = shouter(4);
  for (const input of ["a1", "a2", "a3", "b1", "a-heavy-one"]) void call(input);
  await grouper.idle();
  expect(groups).toEqual([["a1", "b1"], ["a2", "a3"], ["a-heavy-one"]]);
});

test("an outage rejects its group and those who wait, and later calls start afresh", async () => {
  const { groups, call } = shouter(1);
  const rejected = { status: "rejected", reason: OUTAGE };
  expect(await Promise.allSettled(["!", "a"].map(call))).toEqual([rejected, rejected]);
  expect(await call("a")).toBe("A");
  expect(groups).toEqual([["!"], ["a"]]);
});

test("an account that runs into a lock waits for it alone, and its later calls wait behind it", async () => {
  const { call, unlock, groups } = shouter(100);
  const blocked = call("b#");
  expect(await Promise.all(["a1", "c1", "d1"].map(call))).toEqual(["A1", "C1", "D1"]);
  await new Promise(setImmediate);
  const behind = call("b2");
  expect(await call("a2")).toBe("A2");
  expect(groups.flat()).not.toContain("b2");
  unlock();
  expect(await Promise.all([blocked, behind])).toEqual(["B#", "B2"]);
});

test("a costly call has a group to itself, and an outage there refuses only its own account", async () => {
  const { call, groups } = shouter(100, { isCostly: (input) => input.length > 3 });
  const answers = await Promise.allSettled(["a1", "b-large!", "c1"].map(call));
  expect(answers.map((answer) => answer.status)).toEqual(["fulfilled", "rejected", "fulfilled"]);
  expect(groups).toEqual([["a1", "c1"], ["b-large!"]]);
});

test("each call gets its own answer, or its own fault, whatever shares its group", async () => {
  const inputs = fc.array(fc.stringMatching(/^[a-c][a-c#?]{0,3}$/), { maxLength: 30, size: "max" });
  const small = fc.integer({ min: 1, max: 9 });
  const property = fc.asyncProperty(inputs, small, small, async (all, capacity, shared) => {
    const isCostly = (input: string) => input.length === 4;
    const { call, unlock } = shouter(capacity, { atOnce: { shared, apart: 2 }, isCostly });
    unlock();
    const answers = await Promise.all(all.map((input) => call(input).catch((error) => error)));
    expect(answers).toEqual(all.map((input) => (input.includes("?") ? FAULT : input.toUpperCase())));
  });
  await fc.assert(property, { seed: 8420 });
});

test("an account goes on as soon as its half of a failed group has ended", async () => {
  let release = () => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  const { call } = shouter(100, {
    atOnce: { shared: 2, apart: 1 },
    async run(inputs) {
      if (inputs.length > 1) throw new Contention(undefined);
      if (inputs[0] === "b1") await released;
      return inputs;
    },
  });
  const slow = call("b1");
  expect([await call("a1"), await call("a2")]).toEqual(["a1", "a2"]);
  release();
  expect(await slow).toBe("b1");
});

test("accounts that outwait their locks take turns at it, and their calls keep their order", async () => {
  const done: string[] = [];
  const { call } = shouter(1, {
    outwaitsLocks: true,
    async run(inputs, isApart) {
      await new Promise(setImmediate);
      // The lock that stops a lasts until b is through.
      if (!isApart || (inputs[0] === "a1" && done.length === 0)) throw new Contention(undefined);
      done.push(...inputs);
      return inputs;
    },
  });
  await Promise.all(["a1", "a2", "b1"].map(call));
  expect(done).toEqual(["b1", "a1", "a2"]);
});

test("one account fills no more of a group than its own capacity", async () => {
  const { groups, call } = shouter(8, { capacityEach: 4 });
  await Promise.all(["a1", "a2", "a3", "b1"].map(call));
  expect(groups).toEqual([["a1", "b1", "a2"], ["a3"]]);
});
