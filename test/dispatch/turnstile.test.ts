import { expect, test } from "vitest";
import { Turnstile } from "../../src/dispatch/turnstile.ts";
import { times } from "../api/helpers.ts";

test("a few pass each time that the sender has caught up, with accounts in turn", async () => {
  const callbacks: (() => void)[] = [];
  const turnstile = new Turnstile({ whenCaughtUp: (callback) => void callbacks.push(callback) });
  const passed: string[] = [];
  for (const account of [...times(19, () => "many"), "one"])
    void turnstile.pass(account).then(() => passed.push(account));

  for (const count of [8, 16, 20]) {
    expect(callbacks).toHaveLength(1);
    await callbacks.pop()?.();
    expect(passed).toHaveLength(count);
  }
  expect(passed[1]).toBe("one");
  expect(callbacks).toEqual([]);
});
