import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { BULK, Ramp, UNPROVEN } from "../../src/dispatch/ramp.ts";
import { payloadSlots } from "../../src/dispatch/slots.ts";
import { MIB } from "../../src/rules/limits.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** Lanes of one account that each want one turn, and ask again when woken. */
function crowd(size: number, allowance = UNPROVEN, cost = 1) {
  const admitted: number[] = [];
  const ask = (lane: { account: string; number: number }) => {
    if (ramp.admit(lane, cost)) admitted.push(lane.number);
  };
  const ramp: Ramp<{ account: string; number: number }> = new Ramp(allowance, ask);
  for (let number = 0; number < size; number++) ask({ account: "acme", number });
  return { ramp, admitted };
}

test("admits 200 at once, then 250 a second in the order that they asked", () => {
  const { admitted } = crowd(1000);
  expect(admitted).toHaveLength(200);
  vi.advanceTimersByTime(1000);
  expect(admitted).toEqual(Array.from({ length: 450 }, (_, number) => number));
});

test("admits one payload of 1 MiB at once, and then 64 a second", () => {
  const { admitted } = crowd(100, BULK, payloadSlots(MIB));
  expect(admitted).toHaveLength(1);
  vi.advanceTimersByTime(1000);
  expect(admitted).toHaveLength(1 + 64);
});

test("passes an answered attempt's turn on at once", () => {
  const { ramp, admitted } = crowd(300);
  ramp.giveBack("acme");
  expect(admitted).toHaveLength(201);
});

test("keeps accounts apart", () => {
  const { ramp, admitted } = crowd(300);
  expect(ramp.admit({ account: "globex", number: 0 })).toBe(true);
  ramp.giveBack("globex");
  expect(admitted).toHaveLength(200);
});

test("stops its timer when idle, and saves up no more than one burst", () => {
  const { ramp, admitted } = crowd(300);
  vi.advanceTimersByTime(60_000);
  expect([admitted.length, vi.getTimerCount()]).toEqual([300, 0]);
  const again = Array.from({ length: 300 }, (_, number) => ramp.admit({ account: "acme", number }));
  expect([again.filter(Boolean).length, vi.getTimerCount()]).toEqual([200, 1]);
});
