import { pino } from "pino";
import { onTestFinished } from "vitest";
import type { Clock } from "../../src/runtime/clock.ts";
import { startServer } from "../../src/server.ts";
import { loadSettings } from "../../src/settings/settings.ts";
import { TestClock } from "./clock.ts";
import { type LogLine, type NodeOptions, prepareNode, RelayNode } from "./node.ts";
import { closeReceivers } from "./receiver.ts";

export { ACCOUNT, ADMIN_KEY, ENCRYPTION_KEY, PUBLISH_KEY } from "./api.ts";
export { type Database, databases } from "./storage.ts";

export type TestRelay<C = TestClock> = RelayNode & {
  clock: C;
  /** Drains and stops. May be called again. */
  stop(): Promise<void>;
};

/** Starts Relay in this process until the test ends. Its clock stands still unless another is given. */
export async function startRelay<C extends Clock = TestClock>(
  options: NodeOptions & { clock?: C; leaseMs?: number } = {},
): Promise<TestRelay<C>> {
  const { storage, env } = await prepareNode(options);
  const settings = loadSettings(env);
  const clock = options.clock ?? (new TestClock() as Clock as C);
  const logs: LogLine[] = [];
  const log = pino({ level: settings.logLevel }, { write: (line) => logs.push(JSON.parse(line)) });

  const server = await startServer(settings, { clock, log, leaseMs: options.leaseMs });
  let stopping: Promise<void> | undefined;
  const stop = () => {
    stopping ??= server.stop();
    return stopping;
  };
  onTestFinished(async () => {
    // Draining would wait for any request that a receiver still holds.
    await Promise.all([stop(), closeReceivers()]);
  });
  return Object.assign(new RelayNode(server.url, storage, logs), { clock, stop });
}
