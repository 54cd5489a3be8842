import { pino } from "pino";
import { expect, test, vi } from "vitest";
import { Dispatcher } from "../../src/dispatch/dispatcher.ts";
import type { DispatchServices } from "../../src/dispatch/scheduler.ts";
import { SECOND } from "../../src/rules/duration.ts";
import { systemClock } from "../../src/runtime/clock.ts";

test("requests are withdrawn 12 s after the last renewal, though nothing else happens", async ({
  onTestFinished,
}) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  let isReachable = true;
  const answer = (value: unknown) => () => (isReachable ? Promise.resolve(value) : new Promise(() => {}));
  const engine = new Proxy(
    {
      renewLease: answer(true),
      lookOut: answer({ isServicePaused: false, newPauses: [], cancellations: [] }),
    },
    { get: (known, name) => Reflect.get(known, name) ?? answer([]) },
  );
  const sender = { withdraw: vi.fn() };
  const services = { engine, sender, clock: systemClock, log: pino({ level: "silent" }) };
  await new Dispatcher(services as unknown as DispatchServices).start();

  await vi.advanceTimersByTimeAsync(30 * SECOND);
  isReachable = false;
  await vi.advanceTimersByTimeAsync(12 * SECOND - 1);
  expect(sender.withdraw).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(1);
  expect(sender.withdraw).toHaveBeenCalledExactlyOnceWith();
});
