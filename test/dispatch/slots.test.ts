import { expect, test } from "vitest";
import { Slots } from "../../src/dispatch/slots.ts";
import { MIB } from "../../src/rules/limits.ts";

/** Takes slots for one lane until it is refused or has `most`. */
function hog(slots: Slots, account: string, endpoint: number, bytes: number, most = 10_000) {
  const taken: (() => void)[] = [];
  while (taken.length < most) {
    const giveBack = slots.take({ account, endpointId: `${account}-${endpoint}` }, bytes);
    if (!giveBack) break;
    taken.push(giveBack);
  }
  return taken;
}

test("one lane's largest payloads stay within 64 MiB, and what is given back can be taken again", () => {
  const slots = new Slots();
  const taken = hog(slots, "a", 0, MIB);
  expect(taken.length).toBeGreaterThan(16);
  expect(taken.length).toBeLessThanOrEqual(64);
  for (const giveBack of taken) giveBack();
  expect(hog(slots, "a", 0, MIB)).toHaveLength(taken.length);
});

test("each of an account's 1,000 endpoints gets a slot though all the others hang", () => {
  const slots = new Slots();
  const counts = Array.from({ length: 1000 }, (_, endpoint) => hog(slots, "a", endpoint, 1024, 50).length);
  expect(counts).not.toContain(0);
});

test.each([1024, MIB])("an account that hangs with %i-byte payloads leaves room for another", (bytes) => {
  const slots = new Slots();
  for (let endpoint = 0; endpoint < 1000; endpoint++) hog(slots, "a", endpoint, bytes, 50);
  expect(hog(slots, "b", 0, 1024, 50)).toHaveLength(50);
});

test("however many accounts hang, the total is bounded", () => {
  const slots = new Slots();
  const taken = Array.from({ length: 10_000 }, (_, account) => hog(slots, `${account}`, 0, 1024, 50)).flat();
  expect(taken.length).toBeLessThanOrEqual(8192);
  expect(slots.hasRoom).toBe(false);
});
