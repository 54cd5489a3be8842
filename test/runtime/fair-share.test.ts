import { afterEach, expect, test, vi } from "vitest";
import { FairShare } from "../../src/runtime/fair-share.ts";

afterEach(() => void vi.useRealTimers());

/** Each piece of work is named, its first letter is its party, and it runs until `end`. */
function shareOf(total: number, each: number) {
  const share = new FairShare({ total, each, patienceMs: 1000 });
  const running = new Map<string, () => void>();
  const ask = (name: string) =>
    share.run(name.charAt(0), () => new Promise<void>((end) => running.set(name, end)));
  async function end(name: string): Promise<string[]> {
    running.get(name)?.();
    running.delete(name);
    await new Promise(setImmediate);
    return [...running.keys()];
  }
  return { ask, end, running };
}

test("one party cannot take everything, however much it asks for", async () => {
  const { ask, end, running } = shareOf(3, 2);
  for (const name of ["a1", "a2", "a3", "b1"]) void ask(name);
  expect([...running.keys()]).toEqual(["a1", "a2", "b1"]);
  expect(await end("b1")).toEqual(["a1", "a2"]);
  expect(await end("a1")).toEqual(["a2", "a3"]);
});

test("parties take turns", async () => {
  const { ask, end } = shareOf(1, 1);
  for (const name of ["a1", "a2", "a3", "b1", "b2", "c1"]) void ask(name);
  const order = ["a1"];
  while (order.length < 6) order.push(...(await end(order.at(-1) as string)));
  expect(order).toEqual(["a1", "b1", "c1", "a2", "b2", "a3"]);
});

test("work that waits too long is refused, and never runs", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const { ask, end } = shareOf(1, 1);
  void ask("a1");
  const refused = expect(ask("b1")).rejects.toMatchObject({ code: "unavailable" });
  vi.advanceTimersByTime(1000);
  await refused;
  expect(await end("a1")).toEqual([]);
});

test("a place rests after long work but not after short, and the work's answer does not wait for that", async () => {
  vi.useFakeTimers();
  const share = new FairShare({ total: 1, each: 1, patienceMs: 1000, restMs: 10 });
  const begun = performance.now();
  const take = (ms: number) =>
    share
      .run("acme", () => new Promise((resolve) => setTimeout(resolve, ms)))
      .then(() => performance.now() - begun);
  const ends = Promise.all([take(5), take(20), take(5)]);
  await vi.advanceTimersByTimeAsync(100);
  expect(await ends).toEqual([5, 25, 40]);
});
